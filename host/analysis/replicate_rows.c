/* Replicates' numbers as a table, with a row for each replicate at each point. */
#include <math.h>

#include "host/analysis/study.h"

/* The columns between `replicate` and the parameters. */
static const struct {
    const char *name;
    int number;
} measures[] = {{"iterations", NUMBER_ITERATIONS},
                {"loglik", NUMBER_LOGLIK},
                {"reach", NUMBER_REACH},
                {"distance", NUMBER_DISTANCE},
                {"em_iterations", NUMBER_EM_ITERATIONS},
                {"em_reach", NUMBER_EM_REACH}};

enum { MEASURES = sizeof measures / sizeof *measures };

static int count_number_columns(const study_state *study) {
    return 1 + MEASURES + study->name_count + study->chooses;
}

size_t emfit_study_row_bytes(const study_state *study) {
    return study->sweep.points * (sizeof(char *) * (study->sweep.axis_count + 1) +
                                  sizeof(double) * count_number_columns(study));
}

static void fill_names(const study_state *study, const char **name) {
    for (int axis = 0; axis < study->sweep.axis_count; axis++)
        *name++ = emfit_sweep_column(&study->sweep.axes[axis]);
    *name++ = "status";
    *name++ = "replicate";
    for (int i = 0; i < MEASURES; i++)
        *name++ = measures[i].name;
    for (int i = 0; i < study->name_count; i++)
        *name++ = study->names[i];
    if (study->chooses)
        *name = "chosen_k";
}

static void append_row(const study_state *study, const study_point *point, const double *numbers,
                       const table_builder *builder) {
    emfit_table *table = builder->table;
    const double *of = numbers + point->first_number;
    const char **text = builder->texts + table->rows * table->text_columns;
    double *cell = builder->numbers + table->rows++ * table->number_columns;
    for (int axis = 0; axis < study->sweep.axis_count; axis++)
        *text++ = emfit_sweep_value(&study->sweep, point->index, study->sweep.axes[axis].option);
    *text = emfit_status_name((int)of[NUMBER_STATUS]);
    *cell++ = numbers[0];
    for (int i = 0; i < MEASURES; i++)
        *cell++ = of[measures[i].number];
    for (int i = 0; i < study->name_count + study->chooses; i++)
        cell[i] = NAN;
    for (int i = 0; i < point->parameter_count; i++)
        cell[point->parameters[i].name] =
            of[NUMBER_PARAMETERS + i * emfit_numbers_per_parameter(point)];
    if (point->choices && of[NUMBER_CHOSEN_K] > 0)
        cell[study->name_count] = of[NUMBER_CHOSEN_K];
}

table_builder emfit_study_begin_rows(const study_state *study, int64_t count) {
    const table_builder builder = emfit_table_begin(
        count * study->sweep.points, study->sweep.axis_count + 1, count_number_columns(study), 0);
    if (builder.table)
        fill_names(study, builder.names);
    return builder;
}

void emfit_study_fill_rows(const study_state *study, int64_t count, const double *numbers,
                           const table_builder *builder) {
    builder->table->rows = 0;
    for (int64_t i = 0; i < count; i++, numbers += study->numbers) {
        for (const study_point *point = study->points; point < study->points + study->sweep.points;
             point++) {
            if (numbers[0] < (double)point->replicates)
                append_row(study, point, numbers, builder);
        }
    }
}
