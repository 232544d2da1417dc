#include "source.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    array_source array;
    hdf5_place place;
    hid_t group; /* 0 while it rests */
    member_list members;
    int64_t *offsets;
    text_buffer id;
} members_source;

static void wake(members_source *self) {
    if (self->group)
        return;
    const hid_t file = open_to_read(self->place.file);
    self->group = open_inner(self->place.file, file, self->place.inner);
    H5Fclose(file);
}

static data_set open_problem(const members_source *self, size_t problem) {
    return data_set_open(self->place.file, self->group, self->members.names.items[problem], false);
}

/* The first problem that begins at this row. */
static size_t problem_at(const members_source *self, size_t row) {
    size_t low = 0;
    for (size_t high = self->array.problem_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((size_t)self->offsets[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void read_rows(array_source *array, size_t first, size_t count, void *to) {
    members_source *self = (members_source *)array;
    const bool is_complex = array->type == EMFIT_COMPLEX128;
    const size_t row_numbers = array->column_count * (is_complex ? 2 : 1);
    for (size_t i = problem_at(self, first); (size_t)self->offsets[i] < first + count; i++) {
        const size_t rows = (size_t)(self->offsets[i + 1] - self->offsets[i]);
        if (rows == 0)
            continue;
        begin_reading(array->name);
        wake(self);
        data_set set = open_problem(self, i);
        if (set.shape[0] != rows || set.shape[1] * set.shape[2] != array->column_count ||
            (set.kind == COLUMN_COMPLEX) != is_complex)
            refuse_data_set(&set, "changed while it was being read");
        data_set_read(&set, array->type, 0, rows,
                      (double *)to + ((size_t)self->offsets[i] - first) * row_numbers);
        data_set_close(&set);
        end_hdf5();
    }
}

static void read_offsets(array_source *array, size_t first, size_t count, int64_t *to) {
    memcpy(to, ((members_source *)array)->offsets + first, (count + 1) * sizeof *to);
}

static const char *read_id(array_source *array, size_t index) {
    members_source *self = (members_source *)array;
    return without_outer_spaces(self->members.names.items[index], &self->id);
}

static void rest(array_source *array) {
    members_source *self = (members_source *)array;
    begin_reading(array->name);
    if (self->group)
        H5Oclose(self->group);
    self->group = 0;
    end_hdf5();
}

static void close_source(array_source *array) {
    members_source *self = (members_source *)array;
    rest(array);
    free_members(&self->members);
    free(self->offsets);
    free(self->id.text);
    free(self);
}

static void require_same_names(const array_source *array, const data_set *set, const char *first) {
    const name_list names = names_of_columns(set), known = array->column_names;
    for (size_t i = 0; i < names.count && i < known.count; i++)
        if (strcmp(names.items[i], known.items[i]) != 0)
            refuse_data_set(set,
                            lasting_text("has the columns %s, but %s has %s", list_names(names),
                                         excerpt(first), list_names(known)));
}

/* An empty data set is an empty problem, whatever its other axis and its type. */
static void survey_problem(members_source *self, const data_set *set, const char *name,
                           const char **first) {
    array_source *array = &self->array;
    const emfit_type type = set->kind == COLUMN_COMPLEX ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    require_numeric(set);
    if (set->rank > 2)
        refuse_data_set(set, "has 3 axes, so it is a batch of its own; give it by name");
    if (set->shape[0] == 0)
        return;
    if (!*first) {
        *first = name;
        array->column_count = set->shape[1];
        array->column_names = names_of_columns(set);
        array->type = type;
    }
    if (set->shape[1] != array->column_count)
        refuse_data_set(set, lasting_text("has %zu column%s, but %s has %zu", set->shape[1],
                                          plural((int64_t)set->shape[1]), excerpt(*first),
                                          array->column_count));
    if (type != array->type)
        refuse_data_set(
            set, lasting_text("and %s must both be real or both be complex", excerpt(*first)));
    if (array->column_names.count)
        require_same_names(array, set, *first);
    if (__builtin_add_overflow(array->row_count, set->shape[0], &array->row_count) ||
        array->row_count > INT64_MAX)
        refuse_data_set(set, "brings the group to more than 2^63 rows");
}

array_source *open_members(hdf5_place place) {
    members_source *self = allocate_zeros(1, sizeof *self);
    self->place = place;
    wake(self);
    self->members = list_members(self->group);
    const name_list names = self->members.names;
    if (names.count == 0)
        fail(EXIT_USAGE, "%s holds no data set", place.name);
    self->array = (array_source){place.name,
                                 .rank = 3,
                                 .problem_count = names.count,
                                 .column_count = 1,
                                 .type = EMFIT_FLOAT64,
                                 .read_rows = read_rows,
                                 .read_offsets = read_offsets,
                                 .read_id = read_id,
                                 .rest = rest,
                                 .close = close_source};
    self->offsets = allocate_zeros(names.count + 1, sizeof *self->offsets);
    const char *first = NULL;
    for (size_t i = 0; i < names.count; i++) {
        data_set set = open_problem(self, i);
        survey_problem(self, &set, names.items[i], &first);
        data_set_close(&set);
        self->offsets[i + 1] = (int64_t)self->array.row_count;
    }
    return &self->array;
}
