/* A study's tallies as a table, with a row for each point. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "host/analysis/study.h"

/* An estimate takes three columns: its value and the ends of its interval. */
enum {
    COLUMN_REPLICATES,
    COLUMN_ITERATIONS,
    COLUMN_SAVING = COLUMN_ITERATIONS + 3,
    COLUMN_REACH = COLUMN_SAVING + 3,
    COLUMN_REACH_SAVING = COLUMN_REACH + 3,
    COLUMN_UNREACHED = COLUMN_REACH_SAVING + 3,
    COLUMN_DISTANCE_MEAN,
    COLUMN_DISTANCE_MAX,
    COLUMN_LOWER_MAXIMUM,
    COLUMN_HIGHER_MAXIMUM,
    COLUMN_CONDITION_DRAWS,
    COLUMN_CONDITION_SAMPLES,
    COLUMN_SECONDS,
    COLUMN_STATUSES,
    COLUMN_PARAMETERS = COLUMN_STATUSES + EMFIT_CANCELLED
};

enum { LOW = 1, HIGH = 2 };
enum {
    CELL_BIAS,
    CELL_SD,
    CELL_RMSE,
    CELL_BOUND,
    CELL_INTERVALS,
    CELL_COVERAGE,
    CELL_WIDTH,
    CELL_ERROR,
    MOST_CELLS
};

static const char *const fixed_names[COLUMN_STATUSES] = {
    "replicates",   "iterations_mean", "iterations_lo",   "iterations_hi",   "saving",
    "saving_lo",    "saving_hi",       "reach_mean",      "reach_lo",        "reach_hi",
    "reach_saving", "reach_saving_lo", "reach_saving_hi", "unreached",       "distance_mean",
    "distance_max", "lower_maximum",   "higher_maximum",  "condition_draws", "condition_samples",
    "seconds"};

static const char *const parameter_suffixes[MOST_CELLS] = {
    "_bias", "_sd", "_rmse", "_crb", "_intervals", "_coverage", "_width", "_se"};

/* The cells that each parameter has in this study. */
typedef struct {
    int count, kinds[MOST_CELLS];
} cell_list;

static cell_list list_cells(const study_state *study) {
    bool wanted[MOST_CELLS] = {true, true, true, study->has_bounds};
    for (int point = 0; point < study->sweep.points; point++) {
        const int kind = study->points[point].intervals;
        for (int cell = CELL_INTERVALS; kind != INTERVALS_NONE && cell < MOST_CELLS; cell++)
            wanted[cell] = wanted[cell] || cell != CELL_ERROR || kind == INTERVALS_WALD;
    }
    cell_list cells = {0};
    for (int cell = 0; cell < MOST_CELLS; cell++) {
        if (wanted[cell])
            cells.kinds[cells.count++] = cell;
    }
    return cells;
}

static void fill_cells(const study_point *point, const studied_parameter *parameter,
                       const cell_list *list, double *cells) {
    const double intervals = parameter->widths.count;
    const double values[MOST_CELLS] = {
        [CELL_BIAS] = emfit_moments_mean(&parameter->estimates) - parameter->truth,
        [CELL_SD] = emfit_moments_sd(&parameter->estimates),
        [CELL_RMSE] = emfit_moments_rmse(&parameter->estimates, parameter->truth),
        [CELL_BOUND] = parameter->bound,
        [CELL_INTERVALS] = point->intervals == INTERVALS_NONE ? NAN : intervals,
        [CELL_COVERAGE] =
            intervals > 0 && !isnan(parameter->truth) ? parameter->covered / intervals : NAN,
        [CELL_WIDTH] = emfit_moments_mean(&parameter->widths),
        [CELL_ERROR] = emfit_moments_mean(&parameter->errors)};
    for (int i = 0; i < list->count; i++)
        cells[i] = values[list->kinds[i]];
}

static void put_estimate(double *cells, estimate found) {
    cells[0] = found.value;
    cells[LOW] = found.low;
    cells[HIGH] = found.high;
}

static void fill_numbers(const study_point *point, const cell_list *cells, double *row) {
    put_estimate(row + COLUMN_ITERATIONS, emfit_histogram_mean(&point->iterations, point->seed));
    put_estimate(row + COLUMN_SAVING, emfit_pairs_saving(&point->iterations_against_em));
    put_estimate(row + COLUMN_REACH, emfit_histogram_mean(&point->reach, point->seed));
    put_estimate(row + COLUMN_REACH_SAVING, emfit_pairs_saving(&point->reach_against_em));
    if (point->distance.count > 0) {
        row[COLUMN_UNREACHED] = point->unreached;
        row[COLUMN_DISTANCE_MEAN] = point->distance.mean;
        row[COLUMN_DISTANCE_MAX] = point->longest_distance;
        row[COLUMN_LOWER_MAXIMUM] = point->lower_maximum;
        row[COLUMN_HIGHER_MAXIMUM] = point->higher_maximum;
    }
    row[COLUMN_CONDITION_DRAWS] = emfit_moments_mean(&point->draws_met);
    row[COLUMN_CONDITION_SAMPLES] = emfit_moments_mean(&point->samples_met);
    row[COLUMN_SECONDS] = point->seconds;
    memcpy(row + COLUMN_STATUSES, point->statuses, sizeof point->statuses);
    for (int i = 0; i < point->parameter_count; i++)
        fill_cells(point, &point->parameters[i], cells,
                   row + COLUMN_PARAMETERS + cells->count * point->parameters[i].name);
}

static const double *row_of(const emfit_table *table, int point) {
    return table->numbers + (int64_t)point * table->number_columns;
}

static bool finds_worse_maxima(const study_point *point) {
    return point->lower_maximum - point->higher_maximum >
           2 * sqrt(point->lower_maximum + point->higher_maximum);
}

/* Among the points along the noise's axis from `first`: the best, or NO_NOISE, or NO_VERDICT. */
enum { NO_NOISE = -1, NO_VERDICT = -2 };

static int find_best_noise(const study_state *study, const emfit_table *table,
                           const sweep_axis *axis, int first) {
    int best = NO_VERDICT, clean = -1;
    for (int index = first; index < first + axis->count * axis->stride; index += axis->stride) {
        const study_point *point = &study->points[index];
        const double reach = row_of(table, index)[COLUMN_REACH];
        if (point->noise == 0)
            clean = index;
        else if (!isnan(reach) && finds_worse_maxima(point))
            best = best == NO_VERDICT ? NO_NOISE : best;
        else if (!isnan(reach) && (best < 0 || reach < row_of(table, best)[COLUMN_REACH]))
            best = index;
    }
    if (best < 0)
        return best;
    /* SQUAREM's saving on plain EM is no credit to the noise. */
    if (study->points[best].accelerated) {
        if (clean < 0)
            return NO_VERDICT;
        return row_of(table, best)[COLUMN_REACH + HIGH] < row_of(table, clean)[COLUMN_REACH + LOW]
                   ? best
                   : NO_NOISE;
    }
    return row_of(table, best)[COLUMN_REACH_SAVING + LOW] > 0 ? best : NO_NOISE;
}

static void name_best_noise(const study_state *study, table_builder *builder, int noise_axis) {
    const sweep_axis *axis = &study->sweep.axes[noise_axis];
    const int columns = builder->table->text_columns;
    for (int first = 0; first < study->sweep.points; first++) {
        if (first / axis->stride % axis->count != 0)
            continue;
        const int best = find_best_noise(study, builder->table, axis, first);
        const char *verdict = best >= 0          ? builder->texts[best * columns + noise_axis]
                              : best == NO_NOISE ? "none"
                                                 : "";
        for (int i = 0; i < axis->count; i++)
            builder->texts[(first + i * axis->stride + 1) * columns - 1] = verdict;
    }
}

static size_t count_text_bytes(const study_state *study) {
    size_t bytes = 0;
    for (const sweep_axis *axis = study->sweep.axes;
         axis < study->sweep.axes + study->sweep.axis_count; axis++) {
        for (int point = 0; point < study->sweep.points; point++)
            bytes += strlen(emfit_sweep_value(&study->sweep, point, axis->option)) + 1;
    }
    for (int name = 0; name < study->name_count; name++)
        bytes += MOST_CELLS * (strlen(study->names[name]) + sizeof "_intervals");
    return bytes;
}

static void fill_names(const study_state *study, const cell_list *cells, table_builder *builder) {
    const char **name = builder->names;
    for (int axis = 0; axis < builder->table->text_columns; axis++)
        *name++ = axis < study->sweep.axis_count ? emfit_sweep_column(&study->sweep.axes[axis])
                                                 : "best_noise";
    for (int column = 0; column < COLUMN_PARAMETERS; column++)
        *name++ = column < COLUMN_STATUSES ? fixed_names[column]
                                           : emfit_status_name(column - COLUMN_STATUSES);
    const int each = cells->count;
    for (int i = 0; i < each * study->name_count; i++)
        *name++ = emfit_table_copy(builder, study->names[i / each],
                                   parameter_suffixes[cells->kinds[i % each]]);
}

static double times_chosen(const study_point *point, int k) {
    return point->choices && k <= point->largest_k ? point->choices[k] : NAN;
}

/* Counts a column for each `k` that some point lists. With a builder, it fills them as the last. */
static int put_choices(const study_state *study, table_builder *builder) {
    int columns = 0;
    for (int k = study->chooses ? MOST_K : 0; k > 0; k--) {
        int point = 0;
        while (point < study->sweep.points && isnan(times_chosen(&study->points[point], k)))
            point++;
        columns += point < study->sweep.points;
        if (!builder || point == study->sweep.points)
            continue;
        const emfit_table *table = builder->table;
        char number[12];
        snprintf(number, sizeof number, "%d", k);
        builder->names[table->text_columns + table->number_columns - columns] =
            emfit_table_copy(builder, "chosen_k_", number);
        for (point = 0; point < study->sweep.points; point++)
            builder->numbers[(point + INT64_C(1)) * table->number_columns - columns] =
                times_chosen(&study->points[point], k);
    }
    return columns;
}

emfit_table *emfit_study_summary(const study_state *study) {
    const option_sweep *sweep = &study->sweep;
    const int texts = sweep->axis_count + (emfit_sweep_value(sweep, 0, OPTION_NOISE) != NULL);
    const int choices = put_choices(study, NULL);
    const cell_list cells = list_cells(study);
    const int numbers = COLUMN_PARAMETERS + cells.count * study->name_count + choices;
    table_builder builder = emfit_table_begin(
        sweep->points, texts, numbers, count_text_bytes(study) + choices * sizeof "chosen_k_4096");
    if (!builder.table)
        return NULL;
    fill_names(study, &cells, &builder);
    for (int point = 0; point < sweep->points; point++) {
        for (int axis = 0; axis < sweep->axis_count; axis++)
            builder.texts[point * texts + axis] = emfit_table_copy(
                &builder, emfit_sweep_value(sweep, point, sweep->axes[axis].option), "");
        double *row = builder.numbers + (int64_t)point * numbers;
        for (int column = 0; column < numbers; column++)
            row[column] = NAN;
        row[COLUMN_REPLICATES] = (double)emfit_replicates_at(&study->points[point], study->tallied);
        fill_numbers(&study->points[point], &cells, row);
    }
    put_choices(study, &builder);
    for (int axis = 0; axis < sweep->axis_count; axis++) {
        if (sweep->axes[axis].option == OPTION_NOISE)
            name_best_noise(study, &builder, axis);
    }
    return builder.table;
}
