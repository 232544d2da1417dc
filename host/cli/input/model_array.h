/* An array of the model's own, such as a design, from a file or from the command line. */
#ifndef EMFIT_CLI_MODEL_ARRAY_H
#define EMFIT_CLI_MODEL_ARRAY_H

#include "array_source.h"
#include "matrix_market.h"
#include "spool.h"
#include "table.h"

typedef struct {
    const emfit_input_info *info;
    const char *given; /* a path, or numbers */
    bool is_file;

    /* Set by reading. A sparse matrix has only its shape in `view`. */
    emfit_array view;
    sparse_matrix sparse;
    double *converted;
    name_index rows_by_name; /* of a table that has a named row for each problem */
    /* An array for each problem stays in its .npy or HDF5 file, and `view` has only its shape. */
    array_source *on_disk;
    spool copies;
} model_array;

/* Whether the text is numbers, as "0.5" and "1,1;0,1" are. */
bool is_inline_array(const char *text);
/* `format` is what the user said about tables. */
void model_array_read(model_array *array, table_format format);
void model_array_free(model_array *array);

/* Its first axis counts problems. */
bool is_per_problem(const model_array *array);
/* A dense copy of such an array's entries for some problems. The caller frees its data. */
emfit_array model_array_part(const model_array *array, size_t first, size_t count);
/* Of an array for each problem it binds no entries, but only their shape. */
emfit_error model_array_bind(const model_array *array, emfit_plan *plan);
/* "--design A.npy" */
const char *model_array_name(const model_array *array);

#endif
