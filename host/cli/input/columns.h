/* The role of each of a table's columns. */
#ifndef EMFIT_CLI_COLUMNS_H
#define EMFIT_CLI_COLUMNS_H

#include "table.h"

/* An input with values for each row, and the columns that the user named for it. */
typedef struct {
    const emfit_input_info *info;
    name_list columns; /* one, unless the input has a vector for each row */
    bool is_inherited;
} row_input;

/* The columns as the user named them. What is inherited comes from a result, in a prediction. */
typedef struct {
    name_list values; /* empty: every numeric column that has no other role */
    name_list keys;
    row_input *inputs;
    size_t input_count;
    bool by_rows;
    bool inherits_values, inherits_keys, inherits_rows;
} column_request;

/* In an input's list, the column of ones that the user calls "intercept". */
#define INTERCEPT_COLUMN SIZE_MAX

typedef struct {
    size_t *at;
    size_t count;
} column_list;

typedef struct {
    column_list values, keys;
    column_list *inputs; /* one for each of the request's */
    size_t input_count;
    column_list left_out; /* those that the automatic choice passed over */
} column_roles;

/* The roles that follow from the header alone: all but the values that no option names, and those
 * of --rows, whose rows may yet grow longer. Sets how each column is to be read. */
column_roles name_roles(table *data, const column_request *request);
/* Adds the rest once every row is read, and fails unless the columns suit their roles. `features`
 * are those of an earlier file, which this one must share; or an empty list. */
void settle_roles(table *data, const column_request *request, name_list features,
                  column_roles *roles);
void roles_free(column_roles *roles);
/* The values' columns and then the inputs'. The caller frees them. */
column_list picked_columns(const column_roles *roles);
name_list column_names(const table *data, column_list columns);
bool has_complex_cells(const table *data, column_list columns);

/* The columns of a table that is a matrix: all but the rows' names. The caller frees them. */
column_list matrix_columns(const table *data);

#endif
