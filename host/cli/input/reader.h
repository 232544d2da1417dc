/* The run's data files, as a stream of chunks.
 *
 * Opening reads every table through, so it reports any fault in one and learns all the facts.
 * After that, one thread at a time may move through the problems. Doing so touches neither the plan
 * nor lasting memory, and fails only if a file has become unreadable or memory has run out. */
#ifndef EMFIT_CLI_READER_H
#define EMFIT_CLI_READER_H

#include "chunk.h"
#include "invocation.h"

typedef struct reader reader;

/* A chunk takes problems while both limits hold, and at least one. So where it ends depends only on
 * the input, the limits and where it begins. For a prediction, a file whose problems' rows are
 * interleaved is never cut. */
typedef struct {
    size_t problems, rows;
} chunk_limits;

/* The columns that the command line names. */
column_request given_request(const invocation *run);
/* There is at least one problem. */
reader *reader_open(const invocation *run, column_request request);
void reader_close(reader *input);
/* They last until the reader is closed. */
const input_facts *reader_facts(const reader *input);

/* False after the last chunk. Free each with chunk_free. */
bool reader_next(reader *input, chunk_limits most, chunk *problems);
/* Makes the next chunk begin after so many problems. For a prediction that must be 0, or where a
 * chunk has ended. */
void reader_seek(reader *input, size_t problem);

#endif
