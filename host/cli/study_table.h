/* Reads the tables of a study. Text columns and number columns each count from 0. */
#ifndef EMFIT_CLI_STUDY_TABLE_H
#define EMFIT_CLI_STUDY_TABLE_H

#include <emfit.h>

/* -1 when the table has no such column. */
int text_column(const emfit_table *table, const char *name);
int number_column(const emfit_table *table, const char *name);

/* Column -1 holds "" or NaN. */
const char *text_at(const emfit_table *table, int64_t row, int column);
double number_at(const emfit_table *table, int64_t row, int column);
/* Of a column of counts; 0 when there is none. */
int64_t sum_of_column(const emfit_table *table, const char *name);

#endif
