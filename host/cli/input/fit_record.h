/* Reads the FILE.json that a fit left beside its result. */
#ifndef EMFIT_CLI_FIT_RECORD_H
#define EMFIT_CLI_FIT_RECORD_H

#include "parameter_file.h"

/* Empty when zeroed. The texts that come from it last until the command exits. */
typedef struct {
    struct json_t *content;
    const char *folder;
} fit_record;

/* Empty unless there is a record, and it is of a fit of the result's model. */
fit_record fit_record_read(const char *path, const parameter_file *result);
void fit_record_free(fit_record *record);

bool recorded_as_data(const fit_record *record, const char *path);
/* As `arguments` has it: NULL when it was not given, and "" for one without a value. */
const char *recorded_option(const fit_record *record, const char *name);
/* The path of an input that all the problems shared, or NULL. */
const char *recorded_file(const fit_record *record, const char *input);

#endif
