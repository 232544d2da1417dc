/* Simulations and studies take parameters only as text, so a result's row becomes "weight=.5,.5
 * mean=-2,2". */
#include "parameter_text.h"

#include "number.h"
#include "parameter_match.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static name_list features_of(const invocation *run, const parameter_file *file) {
    const char *columns = model_setting(file, "columns");
    if (model_setting(file, "rows"))
        return numbered_names(1);
    if (columns)
        return split_joined(columns);
    double count = 1; /* also for `auto` */
    number_parse(emfit_plan_get(run->plan, "features"), &count);
    return numbered_names((size_t)count);
}

/* Data of the file's kind. The batch is ragged, so the model's arrays may be for any number of
 * rows.
 */
static void bind_stand_ins(const invocation *run, const parameter_file *file, emfit_plan *plan,
                           name_list features) {
    static const double zero[2] = {0};
    static const int64_t bounds[] = {0, 1};
    const bool is_complex = fitted_complex(file, run->format.reads_complex);
    emfit_array values = emfit_dense_2d(zero, is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64, 1,
                                        (int64_t)features.count);
    values.strides[0] = values.strides[1] = 0;
    const emfit_array offsets = emfit_dense_1d(bounds, EMFIT_INT64, LENGTH(bounds));
    const emfit_array measurement = emfit_dense_1d(zero, EMFIT_FLOAT64, 1);
    check(run, emfit_plan_input(plan, "values", &values));
    check(run, emfit_plan_input(plan, "offsets", &offsets));
    check(run, emfit_plan_name_features(plan, features.items, (int64_t)features.count));
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(run->given.model, i)); i++) {
        const model_array *array = invocation_array(run, info->name);
        const bool was_measured =
            info->rank_per_problem && !(info->calls & run->given.call) &&
            (model_setting(file, info->name) || fitted_with_file(file, info->name));
        if (array)
            check(run, model_array_bind(array, plan));
        else if (was_measured)
            check(run, emfit_plan_input(plan, info->name, &measurement));
    }
}

/* A plan like the one that made the file, whose k and form need not be the run's. */
static invocation open_maker(const invocation *run, parameter_file *file, name_list features) {
    invocation maker = {{.model = run->given.model},
                        .context = run->context,
                        .arrays = run->arrays,
                        .array_count = run->array_count};
    check(&maker, emfit_plan_create(run->context, run->given.model, &maker.plan));
    for (size_t i = 0; !file->model.count && i < run->given.setting_count; i++) {
        const emfit_option_info *info = run->given.settings[i].option->library;
        const int shapes_both = EMFIT_FOR_FIT | EMFIT_FOR_SIMULATE;
        if (info && info->scope == EMFIT_SCOPE_PLAN && (info->calls & shapes_both) == shapes_both)
            invocation_set(&maker, info->name, run->given.settings[i].value);
    }
    adopt_components(&maker, file);
    adopt_form(&maker, file);
    bind_stand_ins(run, file, maker.plan, features);
    return maker;
}

/* The caller frees the text. */
static char *print_row(const parameter_file *file, const parameter_set *set,
                       const int64_t *places) {
    char *text = NULL;
    size_t size = 0, block = SIZE_MAX;
    FILE *stream = open_memstream(&text, &size);
    for (size_t i = 0; stream && i < set->column_count; i++) {
        if (places[i] < 0)
            continue;
        const double value = parameter_number(file, (size_t)places[i]);
        if (!isfinite(value))
            fail(EXIT_USAGE, "%s: %s holds no finite number", file->flag,
                 parameter_place(file, (size_t)places[i]));
        char number[NUMBER_TEXT_SIZE];
        number_format(value, number);
        if (set->columns[i].block == block)
            fprintf(stream, ",%s", number);
        else
            fprintf(stream, "%s%s=%s", block == SIZE_MAX ? "" : " ",
                    set->blocks[set->columns[i].block].name, number);
        block = set->columns[i].block;
    }
    if (!stream || fclose(stream) != 0)
        fail(EXIT_FAILED, "out of memory");
    return text;
}

static void load_text(const invocation *run, const char *name, const char *path) {
    parameter_file file = parameter_file_read(run->given.model, option_spelling(name), path);
    if (file.row_count > 1)
        fail(EXIT_USAGE,
             "%s: %s has %zu rows, but must have one; keep its header and the row that you mean",
             file.flag, file.name, file.row_count);
    const name_list features = features_of(run, &file);
    const invocation maker = open_maker(run, &file, features);
    const parameter_set set = describe_parameters(&maker);
    int64_t *places = match_columns(&maker, &set, &file);
    parameter_file_next(&file);
    char *text = print_row(&file, &set, places);

    invocation_set(run, name, text);
    adopt_form(run, &file);
    if (!given_setting(&run->given, "features"))
        invocation_set(run, "features", lasting_text("%zu", features.count));
    free(text);
    free(places);
    emfit_plan_destroy(maker.plan);
    parameter_file_close(&file);
}

void load_parameter_texts(const invocation *run) {
    if (run->truth_file)
        load_text(run, "truth", run->truth_file);
    if (run->start_file)
        load_text(run, "start", run->start_file);
}
