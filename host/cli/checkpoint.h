/* FILE.checkpoint: the work of an unfinished run, as records whose bytes are the command's own.
 * It belongs to one thread at a time. docs/scale.md describes the file. */
#ifndef EMFIT_CLI_CHECKPOINT_H
#define EMFIT_CLI_CHECKPOINT_H

#include "invocation.h"
#include "output/output_file.h"
#include "resume/checkpoint_format.h"

typedef struct checkpoint checkpoint;

/* Call it once the plan has all its options and the arrays are read. With --resume it takes up the
 * checkpoint beside `results`, if there is one, and fails if that is of another run. Without, it
 * sets one aside. The file appears with the first record. If `results` is a stream, --resume is
 * refused, and the records last only as long as the run. `data_hash` is of the data as
 * they were read, or 0 if there are none. */
checkpoint *checkpoint_open(const invocation *run, const output_file *results, uint64_t data_hash);
/* Removes it. Call it once the outputs are committed. */
void checkpoint_finish(checkpoint *kept);

const char *checkpoint_name(const checkpoint *kept);
/* The device that made the records, which must make the rest. NULL until it is set. */
const char *checkpoint_device(const checkpoint *kept);
/* Call it before the first record. It does nothing if there is a device already. */
void checkpoint_set_device(checkpoint *kept, const char *device);
/* Gives the run's context the checkpoint's device, if it has one, or fails saying why not. */
void checkpoint_use_device(const checkpoint *kept, const invocation *run);

/* Reads the records in turn; `*cursor` begins at 0. False after the last. */
bool checkpoint_read(const checkpoint *kept, uint64_t *cursor, record_buffer *record);
/* The record survives a kill at once, and a power cut within some seconds. */
void checkpoint_append(checkpoint *kept, const void *bytes, size_t size);
/* Puts one record in the place of all, so that a kill or a power cut leaves the old or the new. */
void checkpoint_replace(checkpoint *kept, const void *bytes, size_t size);
/* For records that turn out not to suit the run. */
_Noreturn void checkpoint_refuse(const checkpoint *kept, const char *cause);

#endif
