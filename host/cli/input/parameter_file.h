/* A result, or a table with the same column names, for --start, --truth or a prediction. */
#ifndef EMFIT_CLI_PARAMETER_FILE_H
#define EMFIT_CLI_PARAMETER_FILE_H

#include "parameters.h"
#include "table.h"

typedef struct {
    const char *flag; /* "--start" */
    table data;
    const char *model_text, *model_name; /* its first row's `model`, and the first word; or "" */
    /* The "name=value" words that follow, if the model is the run's. `covariance` lists the forms
     * of all the rows. */
    name_list model;
    bool is_choice; /* each row has its own k and covariance, and is padded to the columns */
} parameter_file;

/* Fails unless the file is a table with rows. A NULL model stands for any. Free its `data`. */
parameter_file parameter_file_read(const char *model, const char *flag, const char *path);
/* The value that the file's `model` gives a name, still escaped; or NULL. */
const char *model_setting(const parameter_file *file, const char *name);

/* Whether two texts of `model` differ at most in what a choice settles. */
bool differ_only_in_choice(const char *one, const char *other);
name_list fitted_features(const parameter_file *result);

/* Whether the file's `model` says that the input came from a file. */
bool fitted_with_file(const parameter_file *file, const char *input);
/* Whether it says that its data were complex; `otherwise` if it does not say. */
bool fitted_complex(const parameter_file *file, bool otherwise);

/* Sets `k` as the file's columns show it, or for a choice its rows, unless it was given. */
void adopt_components(const invocation *run, parameter_file *file);
/* Sets the other options that shaped the file's parameters, unless the user chose another form. */
void adopt_form(const invocation *run, const parameter_file *file);

/* For each parameter, its column in the file; NAME_ABSENT for a derived one, and in a block that
 * the file lacks. The caller frees the result. */
int64_t *match_columns(const invocation *run, const parameter_set *set, parameter_file *file);

#endif
