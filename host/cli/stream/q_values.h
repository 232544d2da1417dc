/* q-values across all of a job's problems. A bootstrap has few distinct p-values, so counts of them
 * take the same memory for any number of problems. */
#ifndef EMFIT_CLI_Q_VALUES_H
#define EMFIT_CLI_Q_VALUES_H

#include "support.h"

/* Empty when zeroed. */
typedef struct {
    double *p_values; /* rising */
    int64_t *repeats;
    double *q_values; /* NULL until it is settled */
    size_t count, p_capacity, repeat_capacity;
} q_table;

void q_table_add(q_table *family, double p_value);
/* After the last is added. */
void q_table_settle(q_table *family);
double q_value_of(const q_table *family, double p_value);
void q_table_free(q_table *family);

#endif
