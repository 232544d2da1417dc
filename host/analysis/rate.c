/* emfit_rate: how fast each algorithm converges on a linear design. docs/rates.md has the table. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/analysis/best_split.h"
#include "host/analysis/spectra.h"
#include "host/analysis/table.h"
#include "host/core/plan.h"

/* The time goes as the cube of the columns. */
enum { MOST_RATED_COLUMNS = 2048, MOST_ANGLES = 10000 };

enum { RATE, ITERATIONS, ANGLE, SMALLER, LARGER, FIRST_SHARE };
enum { SUPPLIED_SPACE, OTHER_SPACE, SPACE_COUNT };
enum { PRINCIPAL_ANGLES, FISHER_DATA, FISHER_COMPLETE, OUTPUT_COUNT };

static const char *const output_names[] = {"principal_angles", "fisher_data", "fisher_complete"};

typedef struct {
    model_setup setup;
    linear_design design;
    linear_space spaces[SPACE_COUNT];
    double *inverses, *triangles, *gain, *spare;
    double *outputs[OUTPUT_COUNT]; /* the matrices as lower triangles */
    table_builder builder;
    int rows;
} rating;

static emfit_error begin_table(rating *job, int rows) {
    static const char *const names[] = {"algorithm", "rate",    "iterations",
                                        "angle",     "smaller", "larger"};
    const int blocks = job->design.columns.blocks;
    char number[12];
    job->builder = emfit_table_begin(rows, 1, FIRST_SHARE + blocks,
                                     blocks * (sizeof "split_" + sizeof number));
    if (!job->builder.table)
        return emfit_out_of_memory(job->setup.plan->context);
    memcpy(job->builder.names, names, sizeof names);
    for (int k = 0; k < blocks; k++) {
        snprintf(number, sizeof number, "%d", k + 1);
        job->builder.names[1 + FIRST_SHARE + k] = emfit_table_copy(&job->builder, "split_", number);
    }
    return EMFIT_OK;
}

static double *add_row(rating *job, const char *algorithm, double rate) {
    const int count = job->builder.table->number_columns;
    const double tolerance = emfit_setup_number(&job->setup, "tol"), rounding = 1e-15;
    double *row = job->builder.numbers + (size_t)job->rows * count;
    job->builder.texts[job->rows++] = algorithm;
    for (int i = 0; i < count; i++)
        row[i] = NAN;
    row[RATE] = rate = rate < rounding ? 0 : rate > 1 - rounding ? 1 : rate;
    if (tolerance > 0 && rate < 1)
        row[ITERATIONS] = tolerance < 1 ? fmax(ceil(log(tolerance) / log(rate)), 1) : 0;
    for (int j = 0; j < job->design.columns.count; j++)
        row[ANGLE] = fmin(row[ANGLE], job->outputs[PRINCIPAL_ANGLES][j]);
    return row;
}

/* For the space of that information, whose G is in `gain`. */
static emfit_error add_space(rating *job, const char *algorithm, const double *information,
                             const double *shares) {
    const linear_columns *columns = &job->design.columns;
    double least, greatest;
    RETURN_IF_ERROR(
        emfit_linear_information_shares(&job->setup, &job->design, job->gain, &least, &greatest));
    double *row = add_row(job, algorithm, 1 - least);
    if (shares)
        memcpy(row + FIRST_SHARE, shares, columns->blocks * sizeof *shares);
    return emfit_compare_information(&job->setup, columns, information,
                                     job->outputs[FISHER_COMPLETE], row + SMALLER, row + LARGER);
}

static emfit_error add_em(rating *job, const char *algorithm, const double *shares) {
    const linear_columns *columns = &job->design.columns;
    memcpy(job->gain, job->inverses, square_size(columns) * sizeof(double));
    emfit_linear_split_gain(columns, shares, job->gain);
    emfit_fisher_information(&job->design, shares, job->spare);
    return add_space(job, algorithm, job->spare, shares);
}

static emfit_error add_sage(rating *job) {
    double radius;
    memcpy(job->gain, job->inverses, square_size(&job->design.columns) * sizeof(double));
    emfit_linear_cyclic_gain(&job->design, job->gain, job->spare);
    RETURN_IF_ERROR(emfit_spectral_radius(&job->setup, &job->design, job->gain, &radius));
    add_row(job, "sage", radius);
    return EMFIT_OK;
}

static emfit_error add_given_space(rating *job, const char *algorithm, const linear_space *space) {
    if (!space->name)
        return EMFIT_OK;
    memset(job->gain, 0, square_size(&job->design.columns) * sizeof(double));
    RETURN_IF_ERROR(emfit_linear_space_gain(&job->setup, &job->design, space, job->gain));
    return add_space(job, algorithm, space->information, NULL);
}

/* Makes what every row of one design needs. */
static emfit_error begin_design(rating *job) {
    const linear_columns *columns = &job->design.columns;
    double **squares[] = {&job->inverses, &job->triangles, &job->gain, &job->spare};
    for (size_t i = 0; i < sizeof squares / sizeof *squares; i++)
        RETURN_IF_ERROR(take_square(&job->setup, columns, squares[i]));
    for (int i = 0; i < OUTPUT_COUNT; i++)
        RETURN_IF_ERROR(take_square(&job->setup, columns, &job->outputs[i]));
    emfit_fisher_information(&job->design, NULL, job->outputs[FISHER_DATA]);
    if (job->spaces[SUPPLIED_SPACE].name)
        job->outputs[FISHER_COMPLETE] = job->spaces[SUPPLIED_SPACE].information;
    else
        emfit_fisher_information(&job->design, columns->shares, job->outputs[FISHER_COMPLETE]);
    return emfit_linear_invert_blocks(&job->setup, &job->design, job->inverses, job->triangles);
}

static emfit_error read_design(rating *job) {
    model_setup *setup = &job->setup;
    RETURN_IF_ERROR(emfit_linear_find_shape(setup));
    if (has_own_design(setup->shape))
        return SETUP_REFUSE(setup, "design: rates are for one design, with two axes");
    if (setup->shape.unknowns > MOST_RATED_COLUMNS)
        return SETUP_REFUSE(setup, "design: %d columns; the limit for rates is %d",
                            setup->shape.unknowns, MOST_RATED_COLUMNS);
    linear_noise noise;
    RETURN_IF_ERROR(emfit_linear_read_noise(setup, "noise_covariance", setup->shape.rows, &noise));
    RETURN_IF_ERROR(emfit_linear_read_columns(setup, NULL, &job->design.columns));
    RETURN_IF_ERROR(emfit_linear_read_space(setup, &job->spaces[SUPPLIED_SPACE]));
    RETURN_IF_ERROR(
        emfit_linear_read_information(setup, "other_information", &job->spaces[OTHER_SPACE]));
    return emfit_linear_factor(setup, &noise, &job->design, NULL);
}

static emfit_error rate_design(rating *job) {
    const linear_columns *columns = &job->design.columns;
    const linear_space *spaces = job->spaces;
    double *duals, *best;
    RETURN_IF_ERROR(read_design(job));
    RETURN_IF_ERROR(begin_design(job));
    RETURN_IF_ERROR(begin_table(job, 3 + (spaces[0].name != NULL) + (spaces[1].name != NULL)));
    RETURN_IF_ERROR(take_square(&job->setup, columns, &duals));
    RETURN_IF_ERROR(take_numbers(&job->setup, columns->blocks, &best));
    RETURN_IF_ERROR(emfit_principal_angles(&job->setup, &job->design, job->inverses, job->triangles,
                                           duals, job->outputs[PRINCIPAL_ANGLES]));
    RETURN_IF_ERROR(emfit_best_split(&job->setup, columns, duals, best));
    RETURN_IF_ERROR(add_em(job, "em", columns->shares));
    RETURN_IF_ERROR(add_em(job, "em_best", best));
    RETURN_IF_ERROR(add_sage(job));
    RETURN_IF_ERROR(add_given_space(job, "supplied", &spaces[SUPPLIED_SPACE]));
    return add_given_space(job, "other", &spaces[OTHER_SPACE]);
}

/* Two unit columns at that angle are their own R. */
static emfit_error rate_angle(rating *job, double degrees) {
    if (!(degrees >= 0 && degrees <= 90))
        return SETUP_REFUSE(&job->setup, "option angle: %g is not from 0 to 90 degrees", degrees);
    double *factor = job->design.factor, *second = factor + job->design.columns.stride;
    factor[0] = 1;
    second[0] = sin((90 - degrees) * M_PI / 180);
    second[1] = sin(degrees * M_PI / 180);
    RETURN_IF_ERROR(begin_design(job));
    job->outputs[PRINCIPAL_ANGLES][0] = job->outputs[PRINCIPAL_ANGLES][1] = degrees;
    RETURN_IF_ERROR(add_em(job, "em", job->design.columns.shares));
    return add_sage(job);
}

static emfit_error rate_angles(rating *job) {
    model_setup *setup = &job->setup;
    const emfit_input_info *inputs = setup->plan->model->inputs;
    for (int i = 0; i < MAX_MODEL_INPUTS && inputs[i].name; i++) {
        if (emfit_setup_input(setup, inputs[i].name).is_bound)
            return SETUP_REFUSE(setup, "option angle: it makes its own designs, so leave out %s",
                                inputs[i].name);
    }
    double *angles;
    int count;
    RETURN_IF_ERROR(emfit_setup_list(setup, "angle", ',', &angles, &count));
    if (count < 1 || count > MOST_ANGLES)
        return SETUP_REFUSE(setup, "option angle: list from 1 to %d", MOST_ANGLES);
    setup->shape.unknowns = 2;
    RETURN_IF_ERROR(emfit_linear_read_columns(setup, NULL, &job->design.columns));
    if (job->design.columns.blocks != 2)
        return SETUP_REFUSE(setup, "option blocks: an angle lies between two blocks of one column");
    RETURN_IF_ERROR(take_square(setup, &job->design.columns, &job->design.factor));
    RETURN_IF_ERROR(take_numbers(setup, 2, &job->design.lengths));
    job->design.lengths[0] = job->design.lengths[1] = 1;
    RETURN_IF_ERROR(begin_table(job, 2 * count));
    const struct scratch_block *kept = setup->scratch;
    for (int i = 0; i < count; i++) {
        emfit_setup_rewind(setup, kept);
        RETURN_IF_ERROR(rate_angle(job, angles[i]));
    }
    return EMFIT_OK;
}

static void write_output(const rating *job, int output, const array_view *view) {
    const int size = job->design.columns.count, stride = job->design.columns.stride;
    for (int a = 0; a < size; a++) {
        if (output == PRINCIPAL_ANGLES)
            view_write(view, a * view->stride[0], job->outputs[output][a]);
        for (int b = 0; output != PRINCIPAL_ANGLES && b < size; b++)
            view_write(view, a * view->stride[0] + b * view->stride[1],
                       job->outputs[output][a < b ? a * stride + b : b * stride + a]);
    }
}

static emfit_error rate_plan(rating *job) {
    emfit_plan *plan = job->setup.plan;
    array_view views[OUTPUT_COUNT];
    for (int i = 0; i < OUTPUT_COUNT; i++)
        RETURN_IF_ERROR(emfit_plan_bind_rate_output(plan, output_names[i], &views[i]));
    if (plan->context->stream)
        RETURN_IF_ERROR(emfit_cuda_wait(plan->context));
    RETURN_IF_ERROR(emfit_setup_text(&job->setup, "angle") ? rate_angles(job) : rate_design(job));
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        if (views[i].data)
            write_output(job, i, &views[i]);
    }
    return EMFIT_OK;
}

static emfit_error tabulate_rates(emfit_plan *plan, const emfit_table **rates) {
    if (!rates)
        return REFUSE(plan->context, "emfit_rate: the table is NULL");
    if (!plan->model->rate_outputs)
        return REFUSE(plan->context,
                      "rates are predicted for the model linear; a fit of %s shows its own as the "
                      "output convergence_rate",
                      plan->model->info.name);
    rating job = {.setup = {.rows = -1, .plan = plan}};
    const emfit_error error = rate_plan(&job);
    emfit_setup_end(&job.setup);
    free(error ? job.builder.table : plan->summary);
    if (!error)
        *rates = plan->summary = job.builder.table;
    return error;
}

emfit_error emfit_rate(emfit_plan *plan, const emfit_table **rates) {
    if (rates)
        *rates = NULL;
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_RATE));
    return emfit_leave(plan, tabulate_rates(plan, rates));
}
