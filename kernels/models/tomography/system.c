#include "kernels/models/tomography/system.h"

#include <math.h>

#include "kernels/models/tomography/geometry.h"

enum { SPARSE_ROWS, SPARSE_COLUMNS, SPARSE_VALUES, SPARSE_SHAPE, SPARSE_PARTS };

static const char *const sparse_parts[SPARSE_PARTS] = {"system_rows", "system_columns",
                                                       "system_values", "system_shape"};

static bool is_whole_within(double number, double least, double most) {
    return number >= least && number <= most && number == floor(number);
}

emfit_error emfit_image_shape(model_setup *setup, image_shape *image) {
    const char *text = emfit_setup_text(setup, "shape");
    *image = (image_shape){0, 0};
    if (!text || !*text)
        return EMFIT_OK;
    double *sides;
    int count;
    const emfit_error error = emfit_setup_list(setup, "shape", 'x', &sides, &count);
    if (error == EMFIT_ERROR_MEMORY)
        return error;
    if (error || count != 2 || !is_whole_within(sides[0], 1, INFINITY) ||
        !is_whole_within(sides[1], 1, INFINITY))
        return SETUP_REFUSE(setup, "option shape: '%.40s' is not ROWSxCOLUMNS, such as 64x64",
                            text);
    if (sides[0] * sides[1] > MOST_PIXELS)
        return SETUP_REFUSE(setup, "option shape: %.0f pixels; the limit is %d",
                            sides[0] * sides[1], MOST_PIXELS);
    *image = (image_shape){(int)sides[0], (int)sides[1]};
    return EMFIT_OK;
}

static bool is_dense(const model_setup *setup) {
    return emfit_setup_input(setup, "system").is_bound;
}

static bool is_sparse(const model_setup *setup) {
    bool found = false;
    for (int part = 0; part < SPARSE_PARTS; part++)
        found = found || emfit_setup_input(setup, sparse_parts[part]).is_bound;
    return found;
}

bool emfit_system_is_given(const model_setup *setup) {
    return is_dense(setup) || is_sparse(setup);
}

static int count_views(const model_setup *setup, image_shape image) {
    const int views = (int)emfit_setup_number(setup, "angles");
    return views > 0 ? views : image.height > image.width ? image.height : image.width;
}

typedef struct {
    double bins, pixels, entries;
} system_size;

static emfit_error measure_sparse(model_setup *setup, system_size *size) {
    const int64_t entries = emfit_setup_input(setup, sparse_parts[SPARSE_VALUES]).count;
    for (int part = 0; part < SPARSE_PARTS; part++) {
        if (!emfit_setup_input(setup, sparse_parts[part]).is_bound)
            return SETUP_REFUSE(setup, "%s: a sparse matrix needs it too", sparse_parts[part]);
    }
    for (int part = 0; part < SPARSE_PARTS; part++) {
        const long long count = emfit_setup_input(setup, sparse_parts[part]).count;
        const long long wanted = part == SPARSE_SHAPE ? 2 : entries;
        if (count != wanted)
            return SETUP_REFUSE(setup, "%s: it has %lld numbers; it must have %lld",
                                sparse_parts[part], count, wanted);
    }
    setup_input shape;
    RETURN_IF_ERROR(emfit_setup_read(setup, sparse_parts[SPARSE_SHAPE], &shape));
    *size = (system_size){shape.values[0], shape.values[1], (double)entries};
    return EMFIT_OK;
}

static emfit_error measure(model_setup *setup, image_shape image, system_size *size) {
    if (is_dense(setup) && is_sparse(setup))
        return SETUP_REFUSE(setup, "system: give it dense or in its sparse parts, not both");
    if (emfit_system_is_given(setup) && emfit_setup_number(setup, "angles") > 0)
        return SETUP_REFUSE(setup, "option angles: it is for the built-in scanner, not a system");
    if (is_sparse(setup))
        return measure_sparse(setup, size);
    if (is_dense(setup)) {
        const setup_input dense = emfit_setup_input(setup, "system");
        *size = (system_size){(double)dense.shape[0], (double)dense.shape[1], (double)dense.count};
        return EMFIT_OK;
    }
    if (!image.width)
        return SETUP_REFUSE(setup, "system: give it, or the option shape for the built-in scanner");
    const double views = count_views(setup, image), pixels = image.height * image.width;
    *size =
        (system_size){views * emfit_strips_per_view(image), pixels, SHADOW_STRIPS * views * pixels};
    return EMFIT_OK;
}

emfit_error emfit_system_measure(model_setup *setup) {
    image_shape image;
    system_size size;
    RETURN_IF_ERROR(emfit_image_shape(setup, &image));
    RETURN_IF_ERROR(measure(setup, image, &size));
    const char *source = emfit_system_is_given(setup) ? "system" : "option shape";
    if (!is_whole_within(size.bins, 1, MOST_BINS) || !is_whole_within(size.pixels, 1, MOST_PIXELS))
        return SETUP_REFUSE(
            setup,
            "%s: the matrix is %.15g x %.15g; it must have 1 to %d rows and 1 to %d "
            "columns",
            source, size.bins, size.pixels, MOST_BINS, MOST_PIXELS);
    if (size.entries > MOST_ENTRIES)
        return SETUP_REFUSE(setup, "%s: the matrix has %.0f entries; the limit is %d", source,
                            size.entries, MOST_ENTRIES);
    if (image.width && image.height * image.width != size.pixels)
        return SETUP_REFUSE(setup, "option shape: it has %d pixels, but system has %.0f columns",
                            image.height * image.width, size.pixels);
    if (!setup->drawing && setup->rows >= 0 && (double)setup->rows != size.bins) {
        if (emfit_system_is_given(setup))
            return SETUP_REFUSE(setup, "values: %lld counts in a frame, but system has %.0f rows",
                                (long long)setup->rows, size.bins);
        return SETUP_REFUSE(
            setup,
            "values: %lld counts in a frame, but the built-in scanner has %d angles "
            "of %d bins",
            (long long)setup->rows, count_views(setup, image), emfit_strips_per_view(image));
    }
    setup->shape.rows = (int)size.bins;
    setup->shape.unknowns = (int)size.pixels;
    return EMFIT_OK;
}

static void *allocate(model_setup *setup, bool shares, int part, size_t count, size_t size) {
    return shares ? emfit_setup_share(setup, part, count, size)
                  : emfit_setup_scratch(setup, count, size);
}

static emfit_error begin(model_setup *setup, bool shares, int64_t entries, system_matrix *system) {
    const int pixels = setup->shape.unknowns;
    const size_t room =
        entries + setup->shape.rows + (int64_t)(SCAN_ENTRY_GROUP - 1) * (pixels + 1);
    *system = (system_matrix){
        .bin_count = setup->shape.rows,
        .pixel_count = pixels,
        .starts = allocate(setup, shares, SCAN_PART_STARTS, pixels + 2, sizeof(int)),
        .bins = allocate(setup, shares, SCAN_PART_BINS, room, sizeof(int)),
        .weights = allocate(setup, shares, SCAN_PART_WEIGHTS, room, sizeof(double)),
    };
    return system->starts && system->bins && system->weights ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}

static void append(system_matrix *system, int bin, double weight) {
    if (weight == 0)
        return;
    const bool repeats = system->used > system->starts[system->columns_done] &&
                         system->bins[system->used - 1] == bin;
    if (repeats) {
        system->weights[system->used - 1] += weight;
        return;
    }
    system->bins[system->used] = bin;
    system->weights[system->used++] = weight;
}

static void end_columns_before(system_matrix *system, int pixel) {
    while (system->columns_done < pixel) {
        while (system->used % SCAN_ENTRY_GROUP)
            system->bins[system->used++] = system->bin_count;
        system->starts[++system->columns_done] = system->used;
    }
}

static emfit_error read_built_in(model_setup *setup, bool shares, system_matrix *system) {
    image_shape image;
    RETURN_IF_ERROR(emfit_image_shape(setup, &image));
    const int views = count_views(setup, image), strips = emfit_strips_per_view(image);
    RETURN_IF_ERROR(
        begin(setup, shares, (int64_t)SHADOW_STRIPS * views * setup->shape.unknowns, system));
    view_direction *directions = emfit_setup_scratch(setup, views, sizeof *directions);
    if (!directions)
        return EMFIT_ERROR_MEMORY;
    for (int view = 0; view < views; view++)
        directions[view] = emfit_view_direction(view, views);
    for (int pixel = 0; pixel < system->pixel_count; pixel++) {
        for (int view = 0; view < views; view++) {
            double areas[SHADOW_STRIPS];
            const int first = emfit_pixel_shadow(image, strips, directions[view], pixel, areas);
            for (int i = 0; i < SHADOW_STRIPS; i++)
                append(system, view * strips + first + i, areas[i]);
        }
        end_columns_before(system, pixel + 1);
    }
    return EMFIT_OK;
}

static emfit_error refuse_negative(model_setup *setup, long long bin, long long pixel) {
    return SETUP_REFUSE(setup, "system: row %lld, column %lld is negative", bin + 1, pixel + 1);
}

static emfit_error read_dense(model_setup *setup, bool shares, system_matrix *system) {
    const int pixels = setup->shape.unknowns;
    setup_input dense;
    RETURN_IF_ERROR(emfit_setup_read(setup, "system", &dense));
    int64_t entries = 0;
    for (int64_t i = 0; i < dense.count; i++) {
        if (dense.values[i] < 0)
            return refuse_negative(setup, i / pixels, i % pixels);
        entries += dense.values[i] > 0;
    }
    RETURN_IF_ERROR(begin(setup, shares, entries, system));
    for (int pixel = 0; pixel < pixels; pixel++) {
        for (int bin = 0; bin < system->bin_count; bin++)
            append(system, bin, dense.values[(int64_t)bin * pixels + pixel]);
        end_columns_before(system, pixel + 1);
    }
    return EMFIT_OK;
}

static emfit_error check_entries(model_setup *setup, const setup_input *parts) {
    const int length[] = {setup->shape.rows, setup->shape.unknowns};
    for (long long i = 0; i < parts[SPARSE_VALUES].count; i++) {
        for (int part = SPARSE_ROWS; part <= SPARSE_COLUMNS; part++) {
            const double index = parts[part].values[i];
            if (!(index >= 0 && index < length[part] && index == (int)index))
                return SETUP_REFUSE(setup, "%s: entry %lld is %.15g; it must be from 0 to %d",
                                    sparse_parts[part], i + 1, index, length[part] - 1);
        }
        if (parts[SPARSE_VALUES].values[i] < 0)
            return refuse_negative(setup, (long long)parts[SPARSE_ROWS].values[i],
                                   (long long)parts[SPARSE_COLUMNS].values[i]);
    }
    return EMFIT_OK;
}

/* A stable counting sort of the entries that `*order` lists, or of all if it is NULL. */
static emfit_error sort_entries(model_setup *setup, const setup_input *keys, int key_count,
                                int **order) {
    int *places = emfit_setup_scratch(setup, key_count + 1, sizeof *places);
    int *sorted = emfit_setup_scratch(setup, keys->count, sizeof *sorted);
    if (!places || !sorted)
        return EMFIT_ERROR_MEMORY;
    for (int i = 0; i < keys->count; i++)
        places[(int)keys->values[i] + 1]++;
    for (int key = 0; key < key_count; key++)
        places[key + 1] += places[key];
    for (int i = 0; i < keys->count; i++) {
        const int entry = *order ? (*order)[i] : i;
        sorted[places[(int)keys->values[entry]]++] = entry;
    }
    *order = sorted;
    return EMFIT_OK;
}

static emfit_error read_sparse(model_setup *setup, bool shares, system_matrix *system) {
    setup_input parts[SPARSE_SHAPE];
    for (int part = 0; part < SPARSE_SHAPE; part++)
        RETURN_IF_ERROR(emfit_setup_read(setup, sparse_parts[part], parts + part));
    RETURN_IF_ERROR(check_entries(setup, parts));
    int *order = NULL;
    RETURN_IF_ERROR(sort_entries(setup, parts + SPARSE_ROWS, setup->shape.rows, &order));
    RETURN_IF_ERROR(sort_entries(setup, parts + SPARSE_COLUMNS, setup->shape.unknowns, &order));
    RETURN_IF_ERROR(begin(setup, shares, parts[SPARSE_VALUES].count, system));
    for (int i = 0; i < parts[SPARSE_VALUES].count; i++) {
        end_columns_before(system, (int)parts[SPARSE_COLUMNS].values[order[i]]);
        append(system, (int)parts[SPARSE_ROWS].values[order[i]],
               parts[SPARSE_VALUES].values[order[i]]);
    }
    end_columns_before(system, system->pixel_count);
    return EMFIT_OK;
}

emfit_error emfit_system_read(model_setup *setup, bool shares, system_matrix *system) {
    if (is_dense(setup))
        return read_dense(setup, shares, system);
    return is_sparse(setup) ? read_sparse(setup, shares, system)
                            : read_built_in(setup, shares, system);
}

void emfit_system_add_column(system_matrix *system, const double *weights) {
    for (int bin = 0; bin < system->bin_count; bin++)
        append(system, bin, weights[bin]);
    end_columns_before(system, system->pixel_count + 1);
}

void emfit_system_project(const system_matrix *system, const double *image, double *projection) {
    for (int pixel = 0; pixel < system->pixel_count; pixel++) {
        for (int i = system->starts[pixel]; i < system->starts[pixel + 1]; i++)
            projection[system->bins[i]] += system->weights[i] * image[pixel];
    }
}
