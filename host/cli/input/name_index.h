/* A map from names to indices. */
#ifndef EMFIT_CLI_NAME_INDEX_H
#define EMFIT_CLI_NAME_INDEX_H

#include "support.h"

enum { NAME_ABSENT = -1, NAME_REPEATED = -2 };

/* Empty when zeroed. */
typedef struct {
    struct json_t *entries;
} name_index;

/* A name that is added twice is found as NAME_REPEATED. */
void name_index_add(name_index *index, const char *name, size_t value);
int64_t name_index_find(const name_index *index, const char *name);
void name_index_free(name_index *index);

#endif
