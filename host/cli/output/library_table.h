/* Writes the library's tables. */
#ifndef EMFIT_CLI_LIBRARY_TABLE_H
#define EMFIT_CLI_LIBRARY_TABLE_H

#include "table_writer.h"

/* An emfit_row_sink whose `user` is a table_writer. The first call declares the columns. */
int write_table_rows(void *user, const emfit_table *rows);
/* Opens a writer, writes the rows and finishes. */
void write_whole_table(const output_file *output, const emfit_table *rows);

#endif
