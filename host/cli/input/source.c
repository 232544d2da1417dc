#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { OPENING_BYTES = 1 << 12, READ_BYTES = 1 << 18 };

bool source_is_array(const source *file) {
    static const char magic[] = "\x93NUMPY";
    return file->size >= strlen(magic) && memcmp(file->bytes, magic, strlen(magic)) == 0;
}

size_t source_mark_bytes(const source *file) {
    return file->size >= 3 && memcmp(file->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

static _Noreturn void refuse_unreadable(const source *file, const char *cause) {
    fail(EXIT_USAGE, "cannot read %s: %s", file->name, cause);
}

static _Noreturn void refuse_unknown_format(const source *file) {
    if (file->size >= 4 && memcmp(file->bytes, "\x89HDF", 4) == 0)
        fail(EXIT_USAGE, "%s is HDF5, which must be a plain file, not a pipe or gzip", file->name);
    const char *ending = strrchr(file->name, '.');
    fail(EXIT_USAGE, "%s holds NUL bytes, so it is neither a text table nor a .npy array. %s",
         file->name,
         ending && strcmp(ending, ".npz") == 0
             ? "Save one array with numpy.save, or a sparse matrix with scipy.io.mmwrite"
             : "If it is an archive or is compressed other than by gzip, unpack it; if it is a "
               "workbook or UTF-16, save it as UTF-8 CSV");
}

static void require_text(source *file, const char *bytes, size_t size) {
    if (memchr(bytes, '\0', size))
        refuse_unknown_format(file);
    size_t ended = size;
    while (ended > 0 && bytes[ended - 1] != '\n' && bytes[ended - 1] != '\r')
        ended--;
    file->line_bytes = ended ? size - ended : file->line_bytes + size;
    if (file->line_bytes > LINE_LIMIT)
        fail(EXIT_USAGE, "%s has a line that is longer than the limit of %d MiB", file->name,
             LINE_LIMIT_MIB);
}

static void finish_reading(source *file) {
    int error = Z_OK;
    const char *cause = strerror(errno);
    gzerror(file->rest, &error);
    if (error == Z_MEM_ERROR)
        fail(EXIT_FAILED, "out of memory");
    if (error != Z_OK)
        refuse_unreadable(file, error == Z_ERRNO       ? cause
                                : error == Z_BUF_ERROR ? "the gzip data are cut short"
                                                       : "the gzip data are damaged");
    gzclose(file->rest);
    file->rest = NULL;
}

static void read_more(source *file, size_t size) {
    const bool is_opening = !file->buffer;
    if (!is_opening && file->bytes != file->buffer)
        memmove(file->buffer, file->bytes, file->size);
    file->bytes = file->buffer = reserve(file->buffer, &file->capacity, file->size + size, 1);
    char *added = file->bytes + file->size;
    const size_t count = gzfread(added, 1, size, file->rest);
    file->size += count;
    if (count < size)
        finish_reading(file);
    file->is_binary |= is_opening && source_is_array(file);
    if (!file->is_binary)
        require_text(file, added, count);
}

void source_fill(source *file, size_t size) {
    while (file->rest && file->size < size)
        read_more(file, size - file->size < READ_BYTES ? size - file->size : READ_BYTES);
}

void source_fill_all(source *file) {
    source_fill(file, SIZE_MAX);
}

void source_drop(source *file, size_t size) {
    file->bytes += size;
    file->size -= size;
}

source source_begin(const char *path) {
    const bool is_stdin = strcmp(path, "-") == 0;
    source file = {.name = is_stdin ? "stdin" : path};
    const int descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 ||
        !(file.rest = gzdopen(descriptor, "rb")))
        refuse_unreadable(&file, strerror(errno));
    file.is_plain_file = !is_stdin && S_ISREG(status.st_mode) && gzdirect(file.rest);
    read_more(&file, OPENING_BYTES);
    return file;
}

source source_open(const char *path) {
    source file = source_begin(path);
    source_fill_all(&file);
    return file;
}

void source_close(source *file) {
    if (file->rest)
        gzclose(file->rest);
    free(file->buffer);
    *file = (source){0};
}
