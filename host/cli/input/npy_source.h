/* A .npy or Matrix Market file of data, as an array that is read on demand. */
#ifndef EMFIT_CLI_NPY_SOURCE_H
#define EMFIT_CLI_NPY_SOURCE_H

#include "array_source.h"
#include "source.h"
#include "spool.h"

/* What cannot be read again where it lies, such as a pipe or gzip, is appended to `copies`, which
 * must outlast the array. The file may be closed afterwards. */
array_source *npy_source_open(source *file, spool *copies);
array_source *market_source_open(source *file, spool *copies);

#endif
