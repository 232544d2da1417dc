#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16 };

bool source_is_array(const source *file) {
    static const char magic[] = "\x93NUMPY";
    return file->size >= strlen(magic) && memcmp(file->bytes, magic, strlen(magic)) == 0;
}

size_t source_mark_bytes(const source *file) {
    return file->size >= 3 && memcmp(file->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

static _Noreturn void refuse_unreadable(const source *file) {
    fail(EXIT_USAGE, "cannot read %s: %s", file->name, strerror(errno));
}

static void require_known_format(const source *file, size_t from) {
    if (source_is_array(file) || !memchr(file->bytes + from, '\0', file->size - from))
        return;
    const char *ending = strrchr(file->name, '.');
    fail(EXIT_USAGE, "%s holds NUL bytes, so it is neither a text table nor a .npy array. %s",
         file->name,
         ending && strcmp(ending, ".npz") == 0
             ? "Save one array with numpy.save, or a sparse matrix with scipy.io.mmwrite"
             : "If it is compressed, unpack it; if it is a workbook or UTF-16, save it as UTF-8 "
               "CSV");
}

static void read_stream(source *file, int descriptor) {
    for (size_t capacity = 0;;) {
        file->bytes = reserve(file->bytes, &capacity, file->size + READ_BYTES, 1);
        const ssize_t count = read(descriptor, file->bytes + file->size, capacity - file->size);
        if (count < 0)
            refuse_unreadable(file);
        if (count == 0)
            return;
        file->size += (size_t)count;
        require_known_format(file, file->size - (size_t)count);
    }
}

source source_open(const char *path) {
    const bool is_stdin = strcmp(path, "-") == 0;
    source file = {.name = is_stdin ? "stdin" : path};
    const int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        refuse_unreadable(&file);
    file.mapped = !is_stdin && S_ISREG(status.st_mode) && status.st_size > 0;
    if (file.mapped) {
        file.size = (size_t)status.st_size;
        file.bytes = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (file.bytes == MAP_FAILED)
            refuse_unreadable(&file);
        require_known_format(&file, 0);
    } else {
        read_stream(&file, descriptor);
    }
    if (!is_stdin)
        close(descriptor);
    return file;
}

void source_close(source *file) {
    if (file->mapped)
        munmap(file->bytes, file->size);
    else
        free(file->bytes);
    *file = (source){0};
}
