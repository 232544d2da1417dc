/* Writes the library's tables as CSV. */
#ifndef EMFIT_CLI_TABLE_WRITER_H
#define EMFIT_CLI_TABLE_WRITER_H

#include "csv_writer.h"

typedef struct {
    csv_writer csv;
    bool has_header;
} table_writer;

/* An emfit_row_sink whose `user` is a table_writer. The first call writes the header. */
int write_table_rows(void *user, const emfit_table *rows);

#endif
