/* The role of each of a table's columns. */
#ifndef EMFIT_CLI_COLUMNS_H
#define EMFIT_CLI_COLUMNS_H

#include "table.h"

/* An input with a value for each row, and the column that the user named for it. */
typedef struct {
    const emfit_input_info *info;
    const char *column;
} row_input;

/* The columns as the user named them. */
typedef struct {
    name_list values; /* empty: every numeric column that has no other role */
    name_list keys;
    row_input *inputs;
    size_t input_count;
    bool by_rows;
} column_request;

typedef struct {
    size_t *at;
    size_t count;
} column_list;

typedef struct {
    column_list values, keys;
    column_list inputs;   /* one for each of the request's */
    column_list left_out; /* those that the automatic choice passed over */
} column_roles;

/* `features` are those of an earlier file, which this one must share; or an empty list. */
column_roles assign_roles(table *data, const column_request *request, name_list features);
void roles_free(column_roles *roles);
name_list column_names(const table *data, column_list columns);

#endif
