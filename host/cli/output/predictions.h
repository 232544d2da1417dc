/* The outputs of a prediction, and the table that shows them with a row for each observation. */
#ifndef EMFIT_CLI_PREDICTIONS_H
#define EMFIT_CLI_PREDICTIONS_H

#include "stream/portion.h"
#include "table_writer.h"

enum { MOST_PREDICTIONS = 8 };

typedef struct {
    const fit_job *job;
    name_list features; /* as the fit named them */
    table_writer *table;
    int count;
    const char *names[MOST_PREDICTIONS];
    emfit_array arrays[MOST_PREDICTIONS];
} prediction_writer;

/* Makes room for each of the model's outputs, for the problems that are bound. */
void bind_predictions(prediction_writer *writer);
/* Writes those problems' rows in the files' order, and frees the room. The cells are empty unless
 * a problem's status is EMFIT_CONVERGED. */
void write_predictions(prediction_writer *writer, const chunk *problems, const int32_t *statuses);

#endif
