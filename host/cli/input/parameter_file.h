/* A result, or a table with the same column names, for --start, --truth or a prediction. */
#ifndef EMFIT_CLI_PARAMETER_FILE_H
#define EMFIT_CLI_PARAMETER_FILE_H

#include "name_index.h"
#include "stored_table.h"

typedef struct {
    const char *flag; /* "--start" */
    const char *name; /* of the file */
    size_t row_count;
    bool has_ids, has_model;
    const char *model_text, *model_name; /* its first row's `model`, and the first word; or "" */
    /* The places of that cell, and of the first that tells of another model; or NULL. */
    const char *first_model, *odd_model;
    /* The "name=value" words that follow, if the model is the run's. `covariance` lists the forms
     * of all the rows. */
    name_list model;
    bool is_choice; /* each row has its own k and covariance, and is padded to the columns */
    double fewest_chosen;
    bool *is_padding; /* for each column: it is of a choice, and empty in all the rows */

    stored_table rows;
    size_t id_column;
    name_index exact_names, loose_names;
} parameter_file;

/* Passes once over the rows, and fails if there are none. A NULL model stands for any. */
parameter_file parameter_file_read(const char *model, const char *flag, const char *path);
void parameter_file_close(parameter_file *file);
/* The column of this name, in any letter case if none matches exactly; or NAME_ABSENT. */
int64_t parameter_file_find(const parameter_file *file, const char *name);

/* Goes back to before the first row, which is also where reading begins. */
void parameter_file_rewind(const parameter_file *file);
bool parameter_file_next(const parameter_file *file);
/* These are of the current row. The id lasts until the next call, and needs `has_ids`. */
const char *parameter_id(const parameter_file *file);
double parameter_number(const parameter_file *file, size_t column);
const char *parameter_place(const parameter_file *file, size_t column);

/* The value that the file's `model` gives a name, still escaped; or NULL. */
const char *model_setting(const parameter_file *file, const char *name);
/* Whether two texts of `model` differ at most in what a choice settles. */
bool differ_only_in_choice(const char *one, const char *other);
name_list fitted_features(const parameter_file *result);
/* Whether the file's `model` says that the input came from a file. */
bool fitted_with_file(const parameter_file *file, const char *input);
/* Whether it says that its data were complex; `otherwise` if it does not say. */
bool fitted_complex(const parameter_file *file, bool otherwise);

#endif
