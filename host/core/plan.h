#ifndef EMFIT_CORE_PLAN_H
#define EMFIT_CORE_PLAN_H

#include "host/backends/cpu.h"
#include "host/backends/cuda.h"
#include "host/core/context.h"
#include "host/core/words.h"

enum { MOST_FEATURES = 4096, MOST_PARAMETERS = 1 << 25, MOST_ROWS = 1 << 30 };
#define MOST_PROBLEMS (INT64_C(1) << 40)

enum { LONGEST_ARRAY_NAME = 31, LONGEST_FEATURE_NAME = 1 << 16, MOST_BINDINGS = 2 * ARRAY_COUNT };

typedef struct {
    char name[LONGEST_ARRAY_NAME + 1]; /* "" when unused */
    bool is_output;
    bool of_analysis; /* an output that no single fit gives */
    int calls;        /* that read or write it: EMFIT_FOR_FIT and the rest */
    emfit_array array;
} binding;

/* One value of a start: a number, or a distribution from which each problem draws its own. */
typedef struct {
    enum { START_NUMBER, START_NORMAL, START_HALFNORMAL, START_UNIFORM } kind;
    int key; /* of its random numbers; mirrored values share one */
    double first, second;
} start_value;

typedef struct {
    int k, covariance;
} candidate_model;

/* What follows from the options and from the shape of `values`. */
typedef struct {
    bool valid;
    int64_t problems, rows; /* all the rows if the batch is ragged, else each problem's */
    bool ragged;
    model_shape shape;
    int block_count;
    block_description blocks[MAX_BLOCKS];
    int parameter_count, free_parameters;
    /* From the option `start`, dense. A block has `random_start` too if any value is random. */
    double *start[MAX_BLOCKS];
    start_value *random_start[MAX_BLOCKS];
    unsigned char *held;
    bool holds_by_name; /* by the option `fix`, and not only as equal weights */
    char components_text[12];
    /* The candidates are each `k` with each covariance in turn. `shape` can hold any of them. */
    int candidate_count, form_count;
    int *listed_k; /* NULL unless the option is a list */
    int forms[COVARIANCE_FORMS];
    int criterion; /* never CRITERION_AUTO */
} resolved_plan;

struct emfit_plan {
    emfit_context *context;
    int model_index;
    const model_description *model;
    option_values options;
    binding bindings[MOST_BINDINGS];
    char **feature_names;
    int feature_name_count;

    resolved_plan resolved;
    /* The option `truth` is read as the start of a plan of its own, whose features are assumed. */
    emfit_plan *truth;
    int assumed_features;
    /* The options whose `k` and covariance settle an ambiguous truth, if not the plan's own. */
    const option_values *truth_hints;
    double *truth_vector; /* ready for the kernel that draws */
    double *drawn_start[MAX_BLOCKS];
    emfit_plan *worker;   /* of an analysis, kept for its workspace */
    const double *bars;   /* of a worker: its ARRAY_BAR, or NULL */
    bool weighs_rows;     /* of a worker: its predictions take the sample weights */
    emfit_table *summary; /* of the last study or rates; one allocation */
    char *text;           /* the last one returned to the caller */
    char device[32];
    cpu_workspace cpu;
    cuda_workspace *cuda;
};

/* plan.c */

/* The model and its shaping options in words: of one candidate, or with NULL of them all. */
const char *emfit_model_text(emfit_plan *plan, const candidate_model *candidate);
/* Replaces plan->text and returns it; NULL when memory runs out. */
__attribute__((format(printf, 2, 3))) const char *emfit_plan_print(emfit_plan *plan,
                                                                   const char *format, ...);
typedef struct {
    char text[16];
} feature_label;
/* The caller's name for the feature, or a default written into `label`. */
const char *emfit_feature_name(const emfit_plan *plan, int feature, feature_label *label);

/* bindings.c */

static inline bool is_integer_type(int type) {
    return type == EMFIT_INT64 || type == EMFIT_INT32;
}

/* The role of an array that no kernel of a fit sees: a shared input, or another call's output. */
enum { ROLE_ELSEWHERE = ARRAY_COUNT };

const emfit_array *emfit_bound(const emfit_plan *plan, const char *name);
/* Whether the binding is in use, and that call, an EMFIT_FOR_ bit, has elements of it to touch. */
bool emfit_call_touches(const binding *bound, int call);
/* The same elements, without the axes of length 1, and with zeros past the rank. */
emfit_array emfit_squeezed(const emfit_array *array);
bool emfit_binds_device_memory(const emfit_plan *plan);
/* Binds start_NAME for a block of a resolved plan. */
emfit_error emfit_bind_start(emfit_plan *plan, int block, const emfit_array *array);
/* Which of a job's arrays has that name. Needs a resolved plan. */
emfit_error emfit_array_role(emfit_plan *plan, const char *name, bool is_output, int *role);

/* The model's input of that name, or of which it names a sparse part; else NULL. */
const emfit_input_info *emfit_model_input(const model_description *model, const char *name);
bool emfit_is_per_problem(const emfit_input_info *input, const emfit_array *array);
/* Binds the shared inputs of `from` that bear on the call, an EMFIT_FOR_ bit. */
emfit_error emfit_copy_shared_inputs(emfit_plan *to, const emfit_plan *from, int call);

/* overlaps.c and marks.c, for the arrays of one kind of call */

emfit_error emfit_check_overlaps(emfit_plan *plan, int call);
/* Whether the output is the very array that is bound as its start. */
bool emfit_is_fitted_in_place(const emfit_plan *plan, const binding *output);
/* Whether any is, so that a fit that has written some results cannot be made again. */
bool emfit_fits_in_place(const emfit_plan *plan);
/* As emfit.h describes it. A start is spared, so that the caller can try again. */
void emfit_mark_invalid(emfit_plan *plan, int call);

/* setup.c */

/* Whatever the model's calls return, pass the setup to emfit_setup_end. */
model_setup emfit_setup_begin(emfit_plan *plan);
void emfit_setup_end(model_setup *setup);
/* Frees the scratch that was taken since setup->scratch was `kept`. */
void emfit_setup_rewind(model_setup *setup, const struct scratch_block *kept);

/* resolve.c */

emfit_error emfit_plan_resolve(emfit_plan *plan);
void emfit_plan_unresolve(emfit_plan *plan);
/* The block of that name, or -1. */
int emfit_block_find(const resolved_plan *resolved, text_span name);
/* Whether the option bears on the model, in the shape that it has been given. */
bool emfit_plan_uses(const emfit_plan *plan, option_id option);
/* Checks the rules between options. */
emfit_error emfit_plan_settings(emfit_plan *plan, bool start_given, fit_settings *settings);

/* candidates.c: the models that a plan chooses from. All but the first two need it resolved. */

/* Whether the name is one of the outputs that a choice or a bootstrap adds. */
bool emfit_is_analysis_output(const model_description *model, const char *name);
emfit_error emfit_candidates_read(emfit_plan *plan);
emfit_error emfit_describe_analysis_output(emfit_plan *plan, const char *name, emfit_array *array);
/* For "candidate_loglik", "loglik"; NULL if the name is of no table of the candidates. */
const char *emfit_tabulated_name(const char *name);
emfit_error emfit_refuse_start_in_choice(emfit_plan *plan);
candidate_model emfit_candidate_at(const emfit_plan *plan, int candidate);
/* The first candidate that is the same model, as `full` and `diag` are with one feature. */
int emfit_first_alike(const emfit_plan *plan, int candidate);
/* Gives `worker`, a plan of the same model, the options of that candidate alone and no arrays. */
emfit_error emfit_configure_worker(emfit_plan *worker, const emfit_plan *plan,
                                   candidate_model candidate);
/* Each candidate's emfit_plan_model, a line for each. */
const char *emfit_candidate_texts(emfit_plan *plan);

/* reports.c: names of outputs, each on a line. NULL, with a message, if the options clash. */

/* Those with a number for each problem that the options call for. */
const char *emfit_reported_outputs(emfit_plan *plan);
/* The columns of a table of candidates, without their prefix. The last is the criterion. */
const char *emfit_reported_table(emfit_plan *plan);

/* columns.c: a block's distinct parameters, component after component. */

int emfit_columns_per_component(const block_description *block);
int emfit_block_columns(const block_description *block);
/* The column's indices, with j <= l if the block is symmetric. */
block_index emfit_column_index(const block_description *block, int column);
/* Fills all but the name. */
emfit_column emfit_column_place(const block_description *block, block_index index);
const char *emfit_column_name(emfit_plan *plan, const block_description *block, block_index index);

/* start_text.c and held.c */

/* The most components that the option `start` lists, or 0. The blocks may be of any number. */
emfit_error emfit_start_components(emfit_plan *plan, int *components);
/* The number of values that it lists for a block. */
emfit_error emfit_start_count(emfit_plan *plan, int block, int *count);
emfit_error emfit_start_read(emfit_plan *plan);
emfit_error emfit_held_read(emfit_plan *plan);

/* Whether the option `fix` holds any of the block. */
bool emfit_block_is_held(const emfit_plan *plan, int block);
/* Whether it holds any of a block that the components each have, and so names them. */
bool emfit_holds_labels(const emfit_plan *plan);

/* start_draws.c */

/* Fills plan->drawn_start with each problem's values of a random block. */
emfit_error emfit_start_draw(emfit_plan *plan, int block, int64_t first_problem);

/* truth.c */

/* Makes plan->truth and plan->truth_vector. */
emfit_error emfit_truth_resolve(emfit_plan *plan);
void emfit_truth_forget(emfit_plan *plan);

/* errors.c */

/* Tells the batch's job what its bound outputs ask for, or refuses them. */
emfit_error emfit_settle_errors(emfit_plan *plan, const model_sizes *sizes, fit_batch *batch);

/* fit.c */

/* emfit_fit and emfit_predict for the one model of the plan's `shape`. */
emfit_error emfit_plan_run(emfit_plan *plan, int64_t first_problem, bool predicts);
/* Makes that call's checks and its batch. Free `*offsets` whatever the outcome. */
emfit_error emfit_plan_open(emfit_plan *plan, int64_t first_problem, bool predicts,
                            fit_batch *batch, int64_t **offsets);
/* The context's part of a batch of that many problems. */
emfit_error emfit_batch_begin(emfit_plan *plan, int64_t first_problem, int64_t problems,
                              fit_batch *batch);
/* Makes the last progress call, and gives the call's outcome. */
emfit_error emfit_batch_end(const fit_batch *batch);
/* Checks the plan as emfit_fit would, and names the device for a job of that many such problems. */
emfit_error emfit_plan_choose_device(emfit_plan *plan, int64_t problems, device_choice *device);

/* shapes.c */

/* Whether a fit, or else a prediction, uses a job's array. One plan can have the arrays of both. */
bool emfit_role_serves(int role, bool predicts);
/* Checks every bound array against the plan, and describes it to the batch. */
emfit_error emfit_plan_bind_batch(emfit_plan *plan, fit_batch *batch);
/* Matches a bound output to the shape and kind of type that emfit_plan_describe gives it. */
emfit_error emfit_plan_match_output(emfit_plan *plan, const char *name, batch_array *array);
/* A dense host array for that many replicates. Needs a resolved truth. */
emfit_array emfit_simulated_array(const emfit_plan *plan, int64_t replicates);
/* As emfit_plan_bind_batch, for the output `simulated`. */
emfit_error emfit_plan_bind_simulated(emfit_plan *plan, batch_array *array);
/* The same for an output of emfit_rate. The view has no data if it is not bound. */
emfit_error emfit_plan_bind_rate_output(emfit_plan *plan, const char *name, array_view *view);

#endif
