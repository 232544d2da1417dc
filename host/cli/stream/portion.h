/* A chunk of a job's data, with all else that its problems have of their own. */
#ifndef EMFIT_CLI_PORTION_H
#define EMFIT_CLI_PORTION_H

#include "job.h"

typedef struct {
    chunk data;
    double *starts;
    emfit_array *arrays; /* for each of the run's; one that is shared has no data */
    size_t array_count;
    uint64_t *hashes; /* NULL until portion_hash */
    int64_t unit;     /* the unit of work that ends with it, or -1 */
} portion;

/* Reads on from where the job's reader is. False after the last. */
bool portion_read(const fit_job *job, chunk_limits most, portion *problems);
void portion_free(portion *problems);
/* The bytes that a portion holds for each row. */
size_t portion_row_bytes(const input_facts *facts);

/* Below, `first` counts from the portion's first problem. */
void portion_bind(const fit_job *job, const portion *problems, size_t first, size_t count);
void portion_hash(const fit_job *job, portion *problems);
/* Of all that is read for those problems, or 0 if they are not hashed. The fingerprints of
 * neighbours add up to that of the whole, however it is cut. */
uint64_t portion_fingerprint(const portion *problems, size_t first, size_t count);

#endif
