/* What a fit gives for each problem. All of it lasts until the command exits. */
#ifndef EMFIT_CLI_RESULT_FORM_H
#define EMFIT_CLI_RESULT_FORM_H

#include "job.h"

/* An output of the library's, as float64. */
typedef struct {
    const char *name;
    emfit_array shape; /* but for the length of its first axis */
    size_t size;       /* its numbers for one problem */
} result_field;

/* Every form begins with these fields. */
enum {
    FIELD_STATUS,
    FIELD_REASON,
    FIELD_REASON_FEATURE,
    FIELD_N,
    FIELD_ITERATIONS,
    FIELD_LOGLIK,
    FIELD_BIC,
    FIELD_MISSING,
    NO_FIELD = -1
};

/* Neighbouring fields. */
typedef struct {
    name_list names;
    int first;
} field_list;

typedef struct {
    size_t problem_count;
    int64_t first_index;
    const parameter_set *parameters;
    result_field *fields;
    int field_count;

    /* Places among the fields, or NO_FIELD. */
    int *blocks, *companions[COMPANION_COUNT]; /* for each block */
    int convergence_rate;
    int candidate;      /* the chosen one, or -1; there is none without a choice or a table */
    field_list reports; /* what the options call for, such as `k` */
    field_list table;   /* with --candidates; these have a number for each candidate */

    /* With --trace, a row's numbers: loglik, any objective, and each column of parameters. */
    size_t trace_width;

    const char *model;    /* the library's text, then how the data was laid out */
    name_list models;     /* the same for each candidate */
    name_list candidates; /* only the library's texts */
    name_list se_statuses;
} result_form;

result_form describe_results(const fit_job *job);
/* NO_FIELD if there is none of that name. */
int find_field(const result_form *form, const char *name);

#endif
