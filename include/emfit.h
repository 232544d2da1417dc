/* emfit: many independent maximum-likelihood fits at once, on CPU SIMD or CUDA.
 *
 * Make a context (where to run), then a plan (what to fit). Set options by name, bind input and
 * output arrays by name, and call emfit_fit. docs/c-api.md lists the names.
 *
 * The library never prints or exits. It neither depends on the caller's floating-point mode and
 * locale, nor changes them. A context and its plans belong to one thread at a time; separate
 * contexts are independent.
 */
#ifndef EMFIT_H
#define EMFIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EMFIT_VERSION "0.2.0"
#define EMFIT_API __attribute__((visibility("default")))

/* ---- Outcomes ---- */

/* The outcome of a call. emfit_message gives the cause, and the context and plan still work.
 * After EMFIT_ERROR_MEMORY or EMFIT_ERROR_DEVICE the call's outputs are marked invalid: each status
 * is EMFIT_FAILED, each reason EMFIT_REASON_CALL_FAILED and each se_status EMFIT_SE_NO_FIT. The
 * rest hold NaN, or -1 if their type is an integer. */
typedef enum {
    EMFIT_OK = 0,
    EMFIT_ERROR_ARGUMENT = 1, /* an option, name or array is wrong; no result was written */
    EMFIT_ERROR_MEMORY = 2,
    EMFIT_ERROR_DEVICE = 3,
    EMFIT_ERROR_CANCELLED = 4 /* the outputs are valid; unfinished problems are EMFIT_CANCELLED */
} emfit_error;

/* The outcome of one problem: the output `status`. */
typedef enum {
    EMFIT_CONVERGED = 0,
    EMFIT_MAX_ITER = 1,
    EMFIT_DEGENERATE = 2,
    EMFIT_BAD_INPUT = 3,
    EMFIT_FAILED = 4,
    EMFIT_CANCELLED = 5
} emfit_status;

/* Why a problem did not converge: the output `reason`. The output `reason_feature` is the index of
 * the feature concerned, or -1. */
typedef enum {
    EMFIT_REASON_NONE = 0,
    EMFIT_REASON_MAX_ITER = 1,
    EMFIT_REASON_CANCELLED = 2,
    EMFIT_REASON_OVERFLOW = 3,
    EMFIT_REASON_SPIKE = 4,
    EMFIT_REASON_SMALL_COMPONENT = 5,
    EMFIT_REASON_SINGULAR = 6,
    EMFIT_REASON_CONSTANT = 7,
    EMFIT_REASON_BAD_START = 8,
    EMFIT_REASON_TOO_FEW = 9,
    EMFIT_REASON_RANGE = 10,
    EMFIT_REASON_INFINITE = 11,
    EMFIT_REASON_MISSING = 12,
    EMFIT_REASON_BAD_WEIGHT = 13,
    EMFIT_REASON_EMPTY = 14,
    EMFIT_REASON_NOT_A_COUNT = 15,
    EMFIT_REASON_NOT_POSITIVE = 16,
    EMFIT_REASON_BAD_CENSORING = 17,
    EMFIT_REASON_NO_MAXIMUM = 18,
    EMFIT_REASON_IMPOSSIBLE = 19,
    EMFIT_REASON_TWIN_START = 20,
    EMFIT_REASON_WRONG_LENGTH = 21,
    EMFIT_REASON_BAD_DESIGN = 22,
    EMFIT_REASON_RANK_DEFICIENT = 23,
    EMFIT_REASON_INADMISSIBLE = 24,
    EMFIT_REASON_COINCIDENT = 25,
    EMFIT_REASON_NO_SIGNAL = 26,
    EMFIT_REASON_NEGATIVE = 27,
    EMFIT_REASON_UNEXPLAINED_COUNTS = 28,
    EMFIT_REASON_STRAY_COUNTS = 29,
    EMFIT_REASON_UNOBSERVED = 30,
    EMFIT_REASON_CALL_FAILED = 31,
    EMFIT_REASON_ROUNDING = 32
} emfit_reason;

/* How a problem's standard errors stand: the output `se_status`. From EMFIT_SE_SINGULAR on, they
 * are all NaN. emfit_plan_get gives the words for these as "se_statuses", a line for each. */
typedef enum {
    EMFIT_SE_OK = 0,
    EMFIT_SE_BOUNDARY = 1, /* some parameters are at the edge of their range, and have NaN */
    EMFIT_SE_SINGULAR = 2,
    EMFIT_SE_INDEFINITE = 3,
    EMFIT_SE_NO_FIT = 4
} emfit_se_status;

/* "converged", "max_iter" and so on; NULL for a number that is no status. */
EMFIT_API const char *emfit_status_name(int status);

/* ---- Arrays ---- */

#define EMFIT_MAX_RANK 8

typedef enum {
    EMFIT_FLOAT64 = 0,
    EMFIT_FLOAT32 = 1,
    EMFIT_INT64 = 2,
    EMFIT_INT32 = 3,
    EMFIT_COMPLEX128 = 4,
    EMFIT_COMPLEX64 = 5
} emfit_type;

typedef enum { EMFIT_HOST = 0, EMFIT_DEVICE = 1 } emfit_memory;

/* Describes memory that the caller owns. */
typedef struct {
    size_t size; /* sizeof(emfit_array) */
    void *data;
    int32_t type;   /* emfit_type */
    int32_t memory; /* emfit_memory */
    int32_t rank;
    int64_t shape[EMFIT_MAX_RANK];
    int64_t strides[EMFIT_MAX_RANK]; /* in elements; an input's may be zero, any may be negative */
} emfit_array;

/* Unless it is inlined early, GCC warns that a helper reads a fresh output buffer. */
#define EMFIT_HELPER static inline __attribute__((always_inline))

/* A dense row-major array in host memory. */
EMFIT_HELPER emfit_array emfit_dense(const void *data, emfit_type type, int rank,
                                     const int64_t *shape) {
    emfit_array array = {sizeof(emfit_array), (void *)data, type, EMFIT_HOST, rank, {0}, {0}};
    uint64_t stride = 1;
    for (int axis = rank <= EMFIT_MAX_RANK ? rank - 1 : -1; axis >= 0; axis--) {
        array.shape[axis] = shape[axis];
        array.strides[axis] = (int64_t)stride;
        stride *= (uint64_t)shape[axis];
    }
    return array;
}

EMFIT_HELPER emfit_array emfit_dense_1d(const void *data, emfit_type type, int64_t length) {
    return emfit_dense(data, type, 1, &length);
}

EMFIT_HELPER emfit_array emfit_dense_2d(const void *data, emfit_type type, int64_t rows,
                                        int64_t columns) {
    const int64_t shape[] = {rows, columns};
    return emfit_dense(data, type, 2, shape);
}

EMFIT_HELPER emfit_array emfit_dense_3d(const void *data, emfit_type type, int64_t problems,
                                        int64_t rows, int64_t columns) {
    const int64_t shape[] = {problems, rows, columns};
    return emfit_dense(data, type, 3, shape);
}

/* ---- Contexts ---- */

typedef struct emfit_context emfit_context;

/* Called on the thread that called emfit_fit, about twenty times a second and once at the end.
 * A non-zero return cancels the fit. A callback may ask about the plan and its context. A change to
 * their options or arrays is refused, as is another fit or the like on that context. */
typedef int (*emfit_progress)(void *user, int64_t problems_done, int64_t problems);

/* NULL when memory runs out. Touches no GPU. */
EMFIT_API emfit_context *emfit_context_create(void);
/* Its memory lasts until its plans are destroyed too. NULL is allowed. */
EMFIT_API void emfit_context_destroy(emfit_context *context);

/* Sets an option of scope EMFIT_SCOPE_CONTEXT. A NULL value restores the default. */
EMFIT_API emfit_error emfit_context_set(emfit_context *context, const char *name,
                                        const char *value);
/* The cudaStream_t on which fits order their work. NULL is the default stream. */
EMFIT_API void emfit_context_set_stream(emfit_context *context, void *stream);
EMFIT_API void emfit_context_set_progress(emfit_context *context, emfit_progress progress,
                                          void *user);

/* The cause of the last error on this context or one of its plans. */
EMFIT_API const char *emfit_message(const emfit_context *context);

/* ---- Plans ---- */

typedef struct emfit_plan emfit_plan;

EMFIT_API emfit_error emfit_plan_create(emfit_context *context, const char *model,
                                        emfit_plan **plan);
/* NULL is allowed. From a callback, it cancels the plan's call and takes effect at its end. */
EMFIT_API void emfit_plan_destroy(emfit_plan *plan);

/* Sets an option of scope EMFIT_SCOPE_PLAN. A NULL value restores the default. Numbers use a
 * decimal point in every locale. Rules between options are checked when the plan is used. */
EMFIT_API emfit_error emfit_plan_set(emfit_plan *plan, const char *name, const char *value);
/* The text of a plan or context option, as set or by default; NULL for an unknown name. Some
 * names give lists, with a line for each item:
 *   "candidates"         emfit_plan_model for each model that the plan chooses from
 *   "reports"            the outputs with a number for each problem that its options call for
 *   "candidate_reports"  each NAME of candidate_NAME that a table needs; the criterion is last */
EMFIT_API const char *emfit_plan_get(const emfit_plan *plan, const char *name);

/* Names the features, for column names, `fix` and reasons. Copies them. Default: x1, x2, ... */
EMFIT_API emfit_error emfit_plan_name_features(emfit_plan *plan, const char *const *names,
                                               int64_t count);

/* Bind an array until the name is bound again; NULL unbinds it. The description is copied, the data
 * is not. Shapes are checked by emfit_fit, and axes of length 1 may be left out of any array but
 * `values`. Any real or integer type serves for an input, and a complex one where the model takes
 * it. An output shares no element with another array of its call, but NAME may be start_NAME. */
EMFIT_API emfit_error emfit_plan_input(emfit_plan *plan, const char *name,
                                       const emfit_array *array);
EMFIT_API emfit_error emfit_plan_output(emfit_plan *plan, const char *name,
                                        const emfit_array *array);

/* Fits every problem and returns when the outputs are complete. `first_problem` is the index of the
 * batch's first problem in the whole job: it keys each problem's noise, so a job gives the same
 * results however it is cut into calls. */
EMFIT_API emfit_error emfit_fit(emfit_plan *plan, int64_t first_problem);

/* Evaluates parameters on `values`, row by row, into the outputs that emfit_prediction_at lists.
 * Every block must be given as a start. It also writes `status`, `reason`, `reason_feature`, `n`,
 * `loglik` and `bic`, and no other output. The status of success is EMFIT_CONVERGED. */
EMFIT_API emfit_error emfit_predict(emfit_plan *plan);

/* The device of the last call that used one, such as "cpu:avx2" or "cuda:0"; "" before the first.
 */
EMFIT_API const char *emfit_plan_device(const emfit_plan *plan);

/* For a job that is cut into several calls. Makes the choice that the context's `device` would make
 * for one `call`, EMFIT_FOR_FIT or EMFIT_FOR_PREDICT, on `problems` problems of `rows` rows in all,
 * which are otherwise like those that are bound. emfit_plan_device then names it: set it as the
 * `device` of every call. `*threads`, unless it is NULL, gets the number of CPU threads. */
EMFIT_API emfit_error emfit_choose_device(emfit_plan *plan, int call, int64_t problems,
                                          int64_t rows, int *threads);

/* The output `q_value` of a job that is cut into several calls, from `count` of its p-values. Each
 * stands for `repeats` problems, or for one if that is NULL. NaN gives NaN. `q_values` may be
 * `p_values`. */
EMFIT_API emfit_error emfit_q_values(const double *p_values, const int64_t *repeats, int64_t count,
                                     double *q_values);

/* ---- Simulated data and studies ----
 * These take the options `truth`, `samples` and `replicates`. Of the inputs they take only those
 * that the batch shares. */

/* Draws `replicates` data sets into the output `simulated`, an array of replicates x samples x
 * features, in float64 or for complex data complex128. Each depends only on the seed and its index,
 * counted from `first_replicate`, and is the data set of that index in a study. */
EMFIT_API emfit_error emfit_simulate(emfit_plan *plan, int64_t first_replicate);

/* Columns of text, then columns of numbers, both stored row after row. */
typedef struct {
    int64_t rows;
    int32_t text_columns, number_columns;
    const char *const *names; /* of all the columns */
    const char *const *texts;
    const double *numbers; /* NaN where there is none */
} emfit_table;

/* Receives some replicates' rows, which last until it returns. A non-zero return cancels. */
typedef int (*emfit_row_sink)(void *user, const emfit_table *rows);

/* Draws and fits the replicates at each point of the sweep, and reduces them to a row of `*summary`
 * for each point, which lasts until the plan's next study or its end. `sink` may be NULL. Progress
 * counts replicates times points. docs/studies.md lists the columns. */
EMFIT_API emfit_error emfit_study(emfit_plan *plan, emfit_row_sink sink, void *user,
                                  const emfit_table **summary);

/* ---- A study in parts ----
 * Any process fits any run of replicates into plain numbers, and a tally adds those up in order.
 * The rows and the summary are emfit_study's, however the study is cut. See docs/cluster.md. */

typedef struct {
    int64_t replicates; /* the most of any point */
    int64_t numbers;    /* for each replicate */
    int64_t least_part; /* fewer replicates than this leave some of the device idle */
} emfit_study_size;

/* Checks the study, and chooses the device that emfit_plan_device then names. */
EMFIT_API emfit_error emfit_study_measure(emfit_plan *plan, emfit_study_size *size);
/* Draws `count` replicates, fits them at every point, and writes their numbers, one replicate after
 * another. Progress counts the whole study, as if the earlier replicates were done. */
EMFIT_API emfit_error emfit_study_part(emfit_plan *plan, int64_t first_replicate, int64_t count,
                                       double *numbers);

typedef struct emfit_tally emfit_tally;

/* An empty tally for the plan's study. It no longer needs the plan, and belongs to `context`, which
 * need not be the plan's: so one thread can add while another fits. */
EMFIT_API emfit_error emfit_tally_create(emfit_context *context, emfit_plan *plan,
                                         emfit_tally **tally);
/* NULL is allowed. */
EMFIT_API void emfit_tally_destroy(emfit_tally *tally);
/* The replicates that it holds, which is the index of the next. */
EMFIT_API int64_t emfit_tally_count(const emfit_tally *tally);

/* After an error in one of these, the tally is as it was. Tables and numbers that they give last
 * until the next of these calls, or the tally's end. */

/* Adds the next `count` replicates. `rows` may be NULL. */
EMFIT_API emfit_error emfit_tally_add(emfit_tally *tally, int64_t count, const double *numbers,
                                      const emfit_table **rows);
/* Of the replicates so far. */
EMFIT_API emfit_error emfit_tally_summary(emfit_tally *tally, const emfit_table **summary);
/* The tally as `*length` numbers, which do not grow with the replicates. This and every later
 * version restores them, into a tally of a plan with the same options. */
EMFIT_API emfit_error emfit_tally_save(emfit_tally *tally, const double **state, int64_t *length);
EMFIT_API emfit_error emfit_tally_restore(emfit_tally *tally, const double *state, int64_t length);

/* ---- Rates of convergence ---- */

/* For a plan of the model `linear` with a shared `design`, predicts how fast each algorithm
 * converges. `*rates` has a row for each, and lasts until the plan's next study or call of this, or
 * its end. docs/rates.md lists the columns, and the outputs that may be bound. */
EMFIT_API emfit_error emfit_rate(emfit_plan *plan, const emfit_table **rates);

/* ---- What a plan produces ----
 * These need `values` bound, or else the option `truth` set. Texts that they return last until the
 * next call on the plan. */

/* Describes a dense host array for an output, with `data` NULL. Set `array->size` first. A trace's
 * second axis comes back as max_iter + 1, and may be bound with any length. */
EMFIT_API emfit_error emfit_plan_describe(emfit_plan *plan, const char *output, emfit_array *array);

/* A distinct parameter, as a column of a result table. */
typedef struct {
    const char *name;  /* "covariance_2_cd4_cd8" */
    const char *block; /* the output that holds it: "covariance" */
    int64_t offset;    /* its place among one problem's elements of that output, row-major */
    int64_t mirror;    /* the place of its twin in a symmetric matrix, or `offset` again */
    int derived;       /* it follows from the others, as "inertia" does, so no start has it */
} emfit_column;

EMFIT_API emfit_error emfit_plan_column_count(emfit_plan *plan, int64_t *count);
EMFIT_API emfit_error emfit_plan_column(emfit_plan *plan, int64_t index, emfit_column *column);

/* The model and the options that shape its parameters: "gmm k=2 covariance=full". NULL on error. */
EMFIT_API const char *emfit_plan_model(emfit_plan *plan);
/* A problem's reason in words, naming its feature; "" for EMFIT_REASON_NONE. */
EMFIT_API const char *emfit_plan_reason(emfit_plan *plan, int reason, int feature);

/* ---- What the library offers ----
 * Count `index` up from 0 until the call returns NULL or 0. */

typedef struct {
    const char *name;
    const char *help;
} emfit_model_info;

/* Bits for the calls that an option or input bears on. The others ignore it. */
enum {
    EMFIT_FOR_FIT = 1,
    EMFIT_FOR_SIMULATE = 2,
    EMFIT_FOR_STUDY = 4,
    EMFIT_FOR_RATE = 8,
    EMFIT_FOR_PREDICT = 16
};

typedef enum {
    EMFIT_INPUT_ROW = 0,   /* a value for each row of `values`, such as a column of a table */
    EMFIT_INPUT_ARRAY = 1, /* an array of its own shape, which the batch shares */
    /* Such an array, or in its place a matrix as NAME_rows, NAME_columns (both from 0), NAME_values
     * and NAME_shape. Entries at one place add up. */
    EMFIT_INPUT_SPARSE = 2
} emfit_input_kind;

/* An input beside `values`. */
typedef struct {
    const char *name; /* "sample_weight" */
    const char *help;
    int is_label; /* its values only name things, so a client may number texts for it */
    emfit_input_kind kind;
    /* An array of this rank is not shared: its first two axes are the problem and the row, or 1 and
     * all the rows if the batch is ragged. 0 if it must be shared. */
    int rank_per_problem;
    int calls; /* EMFIT_FOR_FIT and the rest */
} emfit_input_info;

typedef enum { EMFIT_SCOPE_PLAN = 0, EMFIT_SCOPE_CONTEXT = 1 } emfit_scope;

typedef enum {
    EMFIT_OPTION_INTEGER = 0,
    EMFIT_OPTION_REAL = 1,
    EMFIT_OPTION_CHOICE = 2,
    EMFIT_OPTION_TEXT = 3
} emfit_option_type;

typedef struct {
    const char *name; /* "max_iter" */
    emfit_scope scope;
    emfit_option_type type;
    double minimum, maximum; /* of a number */
    const char *words;       /* a choice's values, or words that a number also takes: "a|b" */
    const char *placeholder; /* how help shows the value: "N", "full|diag|tied|spherical" */
    const char *fallback;    /* the default */
    const char *help;
    int calls; /* EMFIT_FOR_FIT and the rest */
} emfit_option_info;

typedef struct {
    char name[32];         /* a value of the option `device` */
    char description[224]; /* for people */
} emfit_device_info;

EMFIT_API const char *emfit_version(void);
EMFIT_API const emfit_model_info *emfit_model_at(int index);
EMFIT_API const emfit_input_info *emfit_input_at(const char *model, int index);
/* The outputs of emfit_predict with an entry for each row: "label", "log_density" and so on. */
EMFIT_API const char *emfit_prediction_at(const char *model, int index);
/* The options that `model` can use, of both scopes; with a NULL model, every option. */
EMFIT_API const emfit_option_info *emfit_option_at(const char *model, int index);
/* The instruction sets that this processor runs, best first, then the GPUs. */
EMFIT_API int emfit_device_at(int index, emfit_device_info *device);
/* NULL when a GPU can be used; else why not, such as "this build has no CUDA support". */
EMFIT_API const char *emfit_cuda_obstacle(void);
/* The one of `names` that `word` most likely misspells, or NULL when none is close. */
EMFIT_API const char *emfit_nearest_name(const char *word, const char *const *names, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
