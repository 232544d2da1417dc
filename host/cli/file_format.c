#include "file_format.h"

#include "support.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool ends_in(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

file_format format_of(const char *path) {
    static const char *const others[] = {".hdf", ".nc",   ".npz", ".json", ".parquet",
                                         ".tsv", ".xlsx", ".xls", ".mat",  ".gz",
                                         ".bz2", ".xz",   ".zst", ".zip"};
    for (size_t i = 0; i < LENGTH(others); i++)
        if (ends_in(path, others[i]))
            return FORMAT_OTHER;
    if (ends_in(path, ".jsonl") || ends_in(path, ".ndjson"))
        return FORMAT_JSON_LINES;
    if (ends_in(path, ".h5") || ends_in(path, ".hdf5"))
        return FORMAT_HDF5;
    return ends_in(path, ".npy") ? FORMAT_NPY : FORMAT_CSV;
}

/* The signature opens the file, or in MATLAB's follows 512 bytes of its own. */
static bool has_hdf5_signature(const char *path) {
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    enum { BYTES = sizeof signature - 1, USER_BLOCK = 512 };
    struct stat file;
    char start[USER_BLOCK + BYTES] = "";
    /* Looking into a pipe would take its bytes away. */
    const int descriptor =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY) : -1;
    if (descriptor < 0)
        return false;
    const bool was_read = read(descriptor, start, sizeof start) > 0;
    close(descriptor);
    return was_read && (memcmp(start, signature, BYTES) == 0 ||
                        memcmp(start + USER_BLOCK, signature, BYTES) == 0);
}

static bool is_hdf5_file(const char *path) {
    /* A folder may hold a million tables, and opening a file is slow on a cluster. */
    if (strcmp(path, "-") == 0 || ends_in(path, ".csv") || ends_in(path, ".npy"))
        return false;
    return format_of(path) == FORMAT_HDF5 || has_hdf5_signature(path);
}

const char *inner_path(const char *path) {
    const char *colon = strchr(path, ':');
    if (colon && access(path, F_OK) == 0)
        return NULL;
    for (; colon; colon = strchr(colon + 1, ':')) {
        char outer[PATH_MAX];
        snprintf(outer, sizeof outer, "%.*s", (int)(colon - path), path);
        if (is_hdf5_file(outer))
            return colon + 1;
    }
    return NULL;
}

bool names_hdf5(const char *path) {
    return inner_path(path) || is_hdf5_file(path);
}
