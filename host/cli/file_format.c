#include "file_format.h"

#include "support.h"

#include <string.h>
#include <strings.h>

file_format format_of(const char *path) {
    static const struct {
        const char *ending;
        file_format format;
    } known[] = {
        {".jsonl", FORMAT_JSON_LINES}, {".ndjson", FORMAT_JSON_LINES}, {".npy", FORMAT_NPY}};
    static const char *const others[] = {".h5",      ".hdf5", ".hdf",  ".nc",  ".npz", ".json",
                                         ".parquet", ".tsv",  ".xlsx", ".xls", ".mat", ".gz",
                                         ".bz2",     ".xz",   ".zst",  ".zip"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < LENGTH(known); i++)
        if (strcasecmp(dot, known[i].ending) == 0)
            return known[i].format;
    for (size_t i = 0; dot && i < LENGTH(others); i++)
        if (strcasecmp(dot, others[i]) == 0)
            return FORMAT_OTHER;
    return FORMAT_CSV;
}
