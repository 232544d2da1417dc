#include "data_set.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TEXT_WINDOW_BYTES = 1 << 16, MOST_CACHE_BYTES = 1 << 30, MOST_CACHED_CHUNKS = 1 << 18 };
/* Bounds what a damaged file can make the command allocate or count. */
static const double MOST_ELEMENTS = 0x1p53;

void refuse_data_set(const data_set *set, const char *cause) {
    fail(EXIT_USAGE, "%s %s", place_in(set->file, set->id), cause);
}

void require_numeric(const data_set *set) {
    if (set->kind == COLUMN_TEXT)
        refuse_data_set(set, "holds texts, not numbers");
}

/* Which of a compound's members is the real part; -1 unless it is a complex number. The names are
 * those of h5py, MATLAB and Octave, and others. */
static int real_member(hid_t type) {
    static const char *const names[][2] = {{"r", "i"}, {"real", "imag"}, {"re", "im"}};
    if (H5Tget_nmembers(type) != 2)
        return -1;
    char *members[] = {H5Tget_member_name(type, 0), H5Tget_member_name(type, 1)};
    int real = -1;
    for (size_t i = 0; members[0] && members[1] && i < 2 * LENGTH(names); i++)
        if (strcasecmp(members[i % 2], names[i / 2][0]) == 0 &&
            strcasecmp(members[1 - i % 2], names[i / 2][1]) == 0)
            real = (int)(i % 2);
    for (unsigned i = 0; i < 2; i++) {
        const H5T_class_t part = H5Tget_member_class(type, i);
        real = part == H5T_FLOAT || part == H5T_INTEGER ? real : -1;
        H5free_memory(members[i]);
    }
    return real;
}

static void learn_type(data_set *set) {
    const hid_t type = must(H5Dget_type(set->id));
    const H5T_class_t family = H5Tget_class(type);
    if (family == H5T_INTEGER || family == H5T_ENUM) /* h5py's booleans are an enum */
        set->kind = COLUMN_WHOLE;
    else if (family == H5T_FLOAT)
        set->kind = COLUMN_REAL;
    else if (family == H5T_STRING)
        set->kind = COLUMN_TEXT;
    else if (family == H5T_COMPOUND && real_member(type) >= 0)
        set->kind = COLUMN_COMPLEX;
    else if (family == H5T_COMPOUND)
        refuse_data_set(set, "holds records, not numbers; save the fields as an array");
    else if (family == H5T_VLEN)
        refuse_data_set(set, "holds lists of any length; save them as `values` and `offsets`");
    else
        refuse_data_set(set, "holds neither integers, floats nor complex numbers");
    set->is_single =
        set->kind == COLUMN_COMPLEX
            ? H5Tget_size(type) <= 2 * sizeof(float) && H5Tget_member_class(type, 0) == H5T_FLOAT
            : set->kind == COLUMN_REAL && H5Tget_size(type) <= sizeof(float);
    set->is_unsigned = family == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE;
    set->text_width = set->kind != COLUMN_TEXT       ? sizeof(int64_t)
                      : H5Tis_variable_str(type) > 0 ? 0
                                                     : H5Tget_size(type) + 1;
    H5Tclose(type);
}

static void learn_shape(data_set *set) {
    const hid_t space = must(H5Dget_space(set->id));
    hsize_t shape[H5S_MAX_RANK];
    set->rank = (int)must(H5Sget_simple_extent_dims(space, shape, NULL));
    H5Sclose(space);
    if (set->rank < 1 || set->rank > MOST_AXES)
        refuse_data_set(set, lasting_text("has %d axes, but must have 1, 2 or 3", set->rank));
    double elements = 1;
    for (int axis = 0; axis < MOST_AXES; axis++) {
        set->shape[axis] = axis < set->rank ? shape[axis] : 1;
        elements *= fmax((double)set->shape[axis], 1);
    }
    if (elements > MOST_ELEMENTS)
        refuse_data_set(set, "has more than 2^53 elements");
}

static void learn_fill_value(data_set *set) {
    if (!must(H5Aexists(set->id, "_FillValue")))
        return;
    const hid_t attribute = must(H5Aopen(set->id, "_FillValue", H5P_DEFAULT));
    const hid_t space = must(H5Aget_space(attribute));
    if (H5Sget_simple_extent_npoints(space) != 1 ||
        H5Aread(attribute, H5T_NATIVE_DOUBLE, &set->fill_value) < 0)
        set->fill_value = NAN;
    H5Sclose(space);
    H5Aclose(attribute);
}

static void require_readable(const data_set *set, hid_t creation) {
    /* libhdf5 would give zeros for whatever is missing from the other files. */
    if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0)
        refuse_data_set(set,
                        "keeps its values in other files; give those, or copy it with h5repack");
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[NUMBER_TEXT_SIZE] = "";
        const H5Z_filter_t filter = (H5Z_filter_t)must(
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL));
        if (H5Zfilter_avail(filter) <= 0)
            refuse_data_set(set,
                            lasting_text("needs the filter %d (%s), which is not installed; set "
                                         "HDF5_PLUGIN_PATH to its folder, or compress with gzip",
                                         filter, excerpt(name)));
    }
}

/* A piece may end inside a layer of chunks, which must then wait in the cache for the next. */
static void reopen_with_cache(data_set *set, hid_t creation, hid_t group, const char *inner) {
    hsize_t chunk[MOST_AXES] = {1, 1, 1};
    must(H5Pget_chunk(creation, set->rank, chunk));
    const hid_t type = must(H5Dget_type(set->id)), access = must(H5Pcreate(H5P_DATASET_ACCESS));
    /* In the file, a text of any length takes twice the room of its pointer. */
    const double element = (double)H5Tget_size(type) * (set->text_width ? 1 : 2);
    const double layer = ceil((double)set->shape[1] / (double)chunk[1]) *
                         ceil((double)set->shape[2] / (double)chunk[2]);
    const double chunk_bytes = element * (double)chunk[0] * (double)chunk[1] * (double)chunk[2];
    /* An uncompressed chunk is read in part as cheaply, unless that part is in many runs. */
    const double bytes = H5Pget_nfilters(creation) == 0 && layer <= 1
                             ? 0
                             : fmax(fmin(layer * chunk_bytes, MOST_CACHE_BYTES), chunk_bytes);
    must(H5Pset_chunk_cache(access, 8 * (size_t)fmin(layer, MOST_CACHED_CHUNKS) + 1, (size_t)bytes,
                            0));
    H5Oclose(set->id);
    set->id = must(H5Dopen2(group, inner, access));
    H5Pclose(access);
    H5Tclose(type);
}

data_set data_set_open(const char *file, hid_t group, const char *inner, bool is_streamed) {
    data_set set = {open_inner(file, group, inner), file, .fill_value = NAN};
    if (H5Iget_type(set.id) != H5I_DATASET)
        refuse_data_set(&set, is_group(set.id) ? "is a group, where a data set should be"
                                               : "is not a data set");
    learn_type(&set);
    learn_shape(&set);
    learn_fill_value(&set);
    const hid_t creation = must(H5Dget_create_plist(set.id));
    require_readable(&set, creation);
    if (is_streamed && H5Pget_layout(creation) == H5D_CHUNKED)
        reopen_with_cache(&set, creation, group, inner);
    H5Pclose(creation);
    return set;
}

static void drop_texts(data_set *set) {
    for (size_t i = 0; !set->text_width && i < set->text_count; i++)
        H5free_memory(((char **)set->texts)[i]);
    free(set->texts);
    set->texts = NULL;
    set->text_count = 0;
}

void data_set_close(data_set *set) {
    drop_texts(set);
    if (set->id)
        H5Oclose(set->id);
    set->id = 0;
}

name_list names_of_columns(const data_set *set) {
    const name_list names = read_names(set->id, "names");
    return names.count == (set->rank > 1 ? set->shape[set->rank - 1] : 1) ? names : (name_list){0};
}

/* libhdf5 matches the members of compounds by name. */
static hid_t complex_like(const data_set *set, hid_t part) {
    const hid_t stored = must(H5Dget_type(set->id));
    const unsigned real = (unsigned)real_member(stored);
    char *names[] = {H5Tget_member_name(stored, real), H5Tget_member_name(stored, 1 - real)};
    const hid_t type = complex_type(part, names[0], names[1]);
    H5free_memory(names[0]);
    H5free_memory(names[1]);
    H5Tclose(stored);
    return type;
}

static void blank_fill_values(const data_set *set, bool is_single, size_t count, void *values) {
    float *singles = values;
    double *doubles = values;
    for (size_t i = 0; i < count; i++) {
        if (is_single && singles[i] == set->fill_value)
            singles[i] = NAN;
        else if (!is_single && doubles[i] == set->fill_value)
            doubles[i] = NAN;
    }
}

void data_set_read(const data_set *set, emfit_type type, size_t first, size_t count, void *to) {
    const size_t elements = count * set->shape[1] * set->shape[2];
    const bool is_single = type == EMFIT_FLOAT32 || type == EMFIT_COMPLEX64;
    const hid_t part = is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (elements == 0)
        return;
    if (set->kind == COLUMN_COMPLEX) {
        const hid_t pair = complex_like(set, part);
        read_entries(set->id, pair, first, count, to);
        H5Tclose(pair);
        return;
    }
    read_entries(set->id, part, first, count, to);
    if (!isnan(set->fill_value))
        blank_fill_values(set, is_single, elements, to);
}

/* Whole numbers stay so, since an id may have more digits than a double. */
static hid_t type_for_texts(const data_set *set) {
    if (set->kind != COLUMN_TEXT)
        return must(H5Tcopy(set->kind != COLUMN_WHOLE ? H5T_NATIVE_DOUBLE
                            : set->is_unsigned        ? H5T_NATIVE_UINT64
                                                      : H5T_NATIVE_INT64));
    const hid_t stored = must(H5Dget_type(set->id)), type = must(H5Tcopy(stored));
    H5Tclose(stored);
    if (set->text_width) {
        must(H5Tset_size(type, set->text_width));
        must(H5Tset_strpad(type, H5T_STR_NULLTERM));
    }
    return type;
}

static void load_texts(data_set *set, size_t first) {
    drop_texts(set);
    const size_t width = set->text_width ? set->text_width : sizeof(char *);
    const size_t most = TEXT_WINDOW_BYTES / width + 1, left = set->shape[0] - first;
    set->first_text = first;
    set->text_count = left < most ? left : most;
    set->texts = allocate_zeros(set->text_count, width);
    const hid_t type = type_for_texts(set);
    read_entries(set->id, type, first, set->text_count, set->texts);
    H5Tclose(type);
}

const char *data_set_text(data_set *set, size_t index) {
    if (index - set->first_text >= set->text_count) {
        begin_reading(set->file);
        load_texts(set, index);
        end_hdf5();
    }
    index -= set->first_text;
    if (set->kind == COLUMN_TEXT) {
        const char *text = set->text_width ? (char *)set->texts + index * set->text_width
                                           : ((char **)set->texts)[index];
        return text ? text : "";
    }
    if (set->kind != COLUMN_WHOLE)
        number_format(((double *)set->texts)[index], set->room);
    else if (set->is_unsigned)
        snprintf(set->room, sizeof set->room, "%" PRIu64, ((uint64_t *)set->texts)[index]);
    else
        snprintf(set->room, sizeof set->room, "%" PRId64, ((int64_t *)set->texts)[index]);
    return set->room;
}
