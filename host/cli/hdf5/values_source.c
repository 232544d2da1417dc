#include "source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *inner; /* NULL when there is none */
    data_set set;
} part;

enum { VALUES, OFFSETS, IDS, FIRST_COLUMN };

typedef struct {
    array_source array;
    const char *file;
    part *parts; /* those named above, and then one for each spare column */
    size_t part_count;
    text_buffer id;
} values_source;

static bool is_unchanged(const data_set *now, const data_set *before) {
    return now->kind == before->kind && memcmp(now->shape, before->shape, sizeof now->shape) == 0;
}

static data_set *awake(values_source *self, size_t index) {
    part *own = &self->parts[index];
    if (own->set.id)
        return &own->set;
    const data_set before = own->set;
    const hid_t file = open_to_read(self->file);
    own->set = data_set_open(self->file, file, own->inner, true);
    H5Fclose(file);
    if (before.rank && !is_unchanged(&own->set, &before))
        refuse_data_set(&own->set, "changed while it was being read");
    return &own->set;
}

/* Moves rows of `width` numbers to rows of `stride`. Real ones may go among complex ones. */
static void spread(const double *from, size_t rows, size_t width, size_t stride, double *to) {
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * stride, from + row * width, width * sizeof *to);
}

static void read_with_spare_columns(values_source *self, size_t first, size_t entries, size_t rows,
                                    double *to) {
    const array_source *array = &self->array;
    const size_t parts = array->type == EMFIT_COMPLEX128 ? 2 : 1;
    const size_t stride = array->column_count * parts,
                 width = stride - array->spare_columns * parts;
    double *room = allocate_zeros(rows * (width + 1), sizeof *room);
    memset(to, 0, rows * stride * sizeof *to);
    data_set_read(awake(self, VALUES), array->type, first, entries, room);
    spread(room, rows, width, stride, to);
    for (size_t i = 0; i < array->spare_columns; i++) {
        data_set_read(awake(self, FIRST_COLUMN + i), EMFIT_FLOAT64, first, entries, room);
        spread(room, rows, 1, stride, to + width + i * parts);
    }
    free(room);
}

static void read_rows(array_source *array, size_t first, size_t count, void *to) {
    values_source *self = (values_source *)array;
    if (count == 0)
        return;
    begin_reading(array->name);
    const data_set *values = awake(self, VALUES);
    const size_t entry_rows = values->rank == 3 ? values->shape[1] : 1;
    if (array->spare_columns)
        read_with_spare_columns(self, first / entry_rows, count / entry_rows, count, to);
    else
        data_set_read(values, array->type, first / entry_rows, count / entry_rows, to);
    end_hdf5();
}

/* They are read as doubles, since R and MATLAB save whole numbers so. */
static int64_t whole_offset(const data_set *offsets, double value) {
    if (value != floor(value) || fabs(value) > 0x1p53)
        refuse_data_set(offsets, lasting_text("holds %g, which is not the number of a row", value));
    return (int64_t)value;
}

static void read_offsets(array_source *array, size_t first, size_t count, int64_t *to) {
    double *room = allocate_zeros(count + 1, sizeof *room);
    begin_reading(array->name);
    const data_set *offsets = awake((values_source *)array, OFFSETS);
    data_set_read(offsets, EMFIT_FLOAT64, first, count + 1, room);
    for (size_t i = 0; i <= count; i++)
        to[i] = whole_offset(offsets, room[i]);
    end_hdf5();
    free(room);
}

static const char *read_id(array_source *array, size_t index) {
    values_source *self = (values_source *)array;
    if (!self->parts[IDS].set.id) {
        begin_reading(array->name);
        awake(self, IDS);
        end_hdf5();
    }
    return without_outer_spaces(data_set_text(&self->parts[IDS].set, index), &self->id);
}

static void rest(array_source *array) {
    const values_source *self = (values_source *)array;
    begin_reading(array->name);
    for (size_t i = 0; i < self->part_count; i++)
        data_set_close(&self->parts[i].set);
    end_hdf5();
}

static void close_source(array_source *array) {
    rest(array);
    free(((values_source *)array)->parts);
    free(((values_source *)array)->id.text);
    free(array);
}

static void take_values(values_source *self) {
    array_source *array = &self->array;
    const data_set *values = awake(self, VALUES);
    require_numeric(values);
    const bool is_batch = values->rank == 3;
    array->rank = values->rank;
    array->problem_count = is_batch ? values->shape[0] : 1;
    array->row_count = values->shape[0] * (is_batch ? values->shape[1] : 1);
    array->column_count = values->shape[is_batch ? 2 : 1];
    array->column_names = names_of_columns(values);
}

static void take_offsets(values_source *self) {
    array_source *array = &self->array;
    const data_set *offsets = awake(self, OFFSETS);
    require_numeric(offsets);
    if (array->rank == 3)
        refuse_data_set(offsets, "goes with values of 1 or 2 axes, but these have 3");
    if (offsets->rank != 1 || offsets->shape[0] < 2 || offsets->kind == COLUMN_COMPLEX)
        refuse_data_set(offsets, "must list each problem's first row, and then the number of rows");
    double ends[2];
    data_set_read(offsets, EMFIT_FLOAT64, 0, 1, &ends[0]);
    data_set_read(offsets, EMFIT_FLOAT64, offsets->shape[0] - 1, 1, &ends[1]);
    if (ends[0] != 0 || ends[1] != (double)array->row_count)
        refuse_data_set(offsets,
                        lasting_text("goes from %.17g to %.17g, but must go from 0 to the number "
                                     "of rows, %zu",
                                     ends[0], ends[1], array->row_count));
    array->rank = 3;
    array->problem_count = offsets->shape[0] - 1;
    array->read_offsets = read_offsets;
}

static void take_ids(values_source *self) {
    array_source *array = &self->array;
    const data_set *ids = awake(self, IDS);
    const size_t count = array->rank == 3 ? array->problem_count : array->row_count;
    if (ids->rank != 1 || ids->shape[0] != count || ids->kind == COLUMN_COMPLEX)
        refuse_data_set(ids, lasting_text("must list %zu texts or numbers, one for each %s", count,
                                          array->rank == 3 ? "problem" : "row"));
    array->read_id = read_id;
}

/* Whether the member is a data set of real numbers, one for each row of the values. */
static bool is_spare_column(const values_source *self, hid_t group, const char *name) {
    const data_set *values = &self->parts[VALUES].set;
    const hid_t member = open_inner(self->file, group, name);
    bool answer = H5Iget_type(member) == H5I_DATASET;
    if (answer) {
        const hid_t space = must(H5Dget_space(member)), type = must(H5Dget_type(member));
        const H5T_class_t family = H5Tget_class(type);
        hsize_t shape[H5S_MAX_RANK] = {0};
        const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
        answer = (family == H5T_INTEGER || family == H5T_FLOAT || family == H5T_ENUM) && rank > 0 &&
                 rank <= MOST_AXES && shape[0] == values->shape[0] &&
                 (size_t)H5Sget_simple_extent_npoints(space) == self->array.row_count;
        H5Tclose(type);
        H5Sclose(space);
    }
    H5Oclose(member);
    return answer;
}

static void name_spare_column(array_source *array, const char *name) {
    const size_t count = array->column_count++;
    const name_list before =
        array->column_names.count ? array->column_names : numbered_names(count);
    array->column_names = (name_list){lasting_zeros(count + 1, sizeof(char *)), count + 1};
    memcpy(array->column_names.items, before.items, count * sizeof(char *));
    array->column_names.items[count] = lasting_copy(name);
    array->spare_columns++;
}

static void take_group(values_source *self, const char *inner) {
    const hid_t file = open_to_read(self->file), group = open_inner(self->file, file, inner);
    member_list members = list_members(group);
    self->parts = allocate_zeros(FIRST_COLUMN + members.names.count, sizeof *self->parts);
    self->parts[VALUES].inner = lasting_text("%s/values", inner);
    take_values(self);
    for (size_t i = 0; i < members.names.count; i++) {
        const char *name = members.names.items[i], *path = lasting_text("%s/%s", inner, name);
        if (strcmp(name, "offsets") == 0) {
            self->parts[OFFSETS].inner = path;
        } else if (strcmp(name, "ids") == 0) {
            self->parts[IDS].inner = path;
        } else if (strcmp(name, "values") != 0 && is_spare_column(self, group, name)) {
            self->parts[self->part_count++].inner = path;
            name_spare_column(&self->array, name);
        } else if (strcmp(name, "values") != 0 && self->array.rank < 3 &&
                   !must(H5Lexists(group, "offsets", H5P_DEFAULT))) {
            /* It may be offsets under another name, and the values many problems. */
            fail(EXIT_USAGE, "%s holds %s, but no `offsets`. Name one data set, as in %s",
                 self->array.name, describe_members(self->file, group),
                 place_in(self->file, self->parts[VALUES].set.id));
        }
    }
    if (self->parts[OFFSETS].inner)
        take_offsets(self);
    if (self->parts[IDS].inner)
        take_ids(self);
    free_members(&members);
    H5Oclose(group);
    H5Fclose(file);
}

array_source *open_values(hdf5_place place, bool is_in_group) {
    values_source *self = allocate_zeros(1, sizeof *self);
    *self =
        (values_source){{place.name, .read_rows = read_rows, .rest = rest, .close = close_source},
                        place.file,
                        .part_count = FIRST_COLUMN};
    if (is_in_group) {
        take_group(self, strcmp(place.inner, "/") == 0 ? "" : place.inner);
    } else {
        self->parts = allocate_zeros(FIRST_COLUMN, sizeof *self->parts);
        self->parts[VALUES].inner = place.inner;
        take_values(self);
    }
    const data_set *values = &self->parts[VALUES].set;
    const bool is_single = values->is_single && !self->array.spare_columns;
    if (values->kind == COLUMN_COMPLEX)
        self->array.type = is_single ? EMFIT_COMPLEX64 : EMFIT_COMPLEX128;
    else
        self->array.type = is_single ? EMFIT_FLOAT32 : EMFIT_FLOAT64;
    return &self->array;
}
