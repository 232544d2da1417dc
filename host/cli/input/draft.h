/* One file's rows, parsed and set aside on disk until its end shows what each column is. */
#ifndef EMFIT_CLI_DRAFT_H
#define EMFIT_CLI_DRAFT_H

#include "columns.h"
#include "spool.h"

/* Consecutive rows with one key and one label. With --rows each row is a run. */
typedef struct {
    size_t rows;
    uint32_t width;      /* the cells of each row */
    uint32_t key_size;   /* with its NUL */
    uint32_t label_size; /* the same, or 0 if the file has no labels */
    uint32_t opens_problem;
    int64_t line; /* only with --rows */
} row_run;

typedef struct {
    spool cells;  /* `parts` doubles each */
    spool runs;   /* each is followed by its key and its label */
    spool hashes; /* of the key of each run that opens a problem */
    size_t parts, run_count;
    size_t *slots; /* for each of the table's columns, its place in a row; NULL with --rows */

    const table *data;
    column_list kept, keys;
    size_t label_column; /* SIZE_MAX when there is none */
    bool is_of_batch;
    row_run run; /* the one that is open */
    text_buffer key, label, joined;
    name_list key_parts;
    char (*key_numbers)[NUMBER_TEXT_SIZE];
} draft;

/* `roles` are those of name_roles. The table and the roles must outlast the draft. */
draft draft_begin(const table *data, const column_request *request, const column_roles *roles);
/* For a batch, which has no keys: the rows that follow are the next problem's. */
void draft_open_problem(draft *rows, const char *id);
/* Adds the table's block. */
void draft_add(draft *rows);
/* Returns whether a key may have rows in more than one place. If not, it certainly has not. */
bool draft_finish(draft *rows);
void draft_free(draft *rows);

/* Reads the run at `*offset`, and moves that to the next. The texts last until the next call. */
row_run draft_read_run(draft *rows, uint64_t *offset, const char **key, const char **label);

/* A cell without a number is kept as a NaN that tells its line, and whether it is empty. */
double gap_cell(int64_t line, bool is_empty);
int64_t gap_line(double cell);
bool is_empty_cell(double cell);

#endif
