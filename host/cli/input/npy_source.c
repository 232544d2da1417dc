/* The file is read, not mapped: mapped pages stay resident, and end in SIGBUS if it shrinks. */
#include "npy_source.h"

#include "array.h"
#include "matrix_market.h"
#include "npy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 18, TILE_BYTES = 1 << 20, TILE_ENTRIES = 1 << 12, PAGE_BYTES = 1 << 12 };

typedef struct {
    array_source array;
    npy_header header; /* its offset is within `copies`, if there are any */
    const spool *copies;
    int descriptor; /* -1 at rest */
    struct timespec modified;
} npy_source;

static size_t element_bytes(const npy_source *self) {
    return self->header.element.size << self->header.element.is_complex;
}

static _Noreturn void refuse_unreadable(const npy_source *self) {
    fail(EXIT_USAGE, "cannot read %s: %s", self->array.name, strerror(errno));
}

/* Opens the file if it is at rest, and fails unless it is still whole. */
static struct timespec look_at_file(npy_source *self) {
    if (self->descriptor < 0)
        self->descriptor = open(self->array.name, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (self->descriptor < 0 || fstat(self->descriptor, &file) != 0)
        refuse_unreadable(self);
    npy_require_size(self->array.name, &self->header, (size_t)file.st_size);
    return file.st_mtim;
}

static void require_unchanged(npy_source *self) {
    if (self->copies)
        return;
    const struct timespec modified = look_at_file(self);
    if (modified.tv_sec != self->modified.tv_sec || modified.tv_nsec != self->modified.tv_nsec)
        fail(EXIT_USAGE, "%s changed while it was being read", self->array.name);
}

/* Elements are counted as the file stores them. */
static void read_elements(npy_source *self, size_t first, size_t count, char *to) {
    size_t offset = self->header.data_offset + first * element_bytes(self);
    size_t size = count * element_bytes(self);
    if (self->copies) {
        spool_read(self->copies, offset, to, size);
        return;
    }
    while (size > 0) {
        const ssize_t got = pread(self->descriptor, to, size, (off_t)offset);
        if (got == 0)
            fail(EXIT_USAGE, "%s was cut short while it was being read", self->array.name);
        if (got < 0)
            refuse_unreadable(self);
        to += got;
        offset += (size_t)got;
        size -= (size_t)got;
    }
}

static void copy_element(char *to, const char *from, size_t size) {
    if (size == sizeof(double)) /* a constant size needs no call */
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, size);
}

/* In Fortran's order, the file has a stripe along the first axis for each place in an entry of that
 * axis. This reads `count` entries from the same part of every stripe. */
static void read_stripes(npy_source *self, size_t first, size_t count, char *to) {
    const array_source *array = &self->array;
    const size_t size = element_bytes(self), columns = array->column_count;
    const size_t length = array->rank == 3 ? array->problem_count : array->row_count;
    const size_t rows = array->row_count / length, stripes = rows * columns;
    const bool reads_through = (length - count) * size <= PAGE_BYTES;
    const size_t pitch = (reads_through ? length : count) * size, most = TILE_BYTES / pitch;
    char *tile = allocate_zeros(most < stripes ? most : stripes, pitch);
    for (size_t done = 0; done < stripes; done += most) {
        const size_t taken = stripes - done < most ? stripes - done : most;
        if (reads_through)
            read_elements(self, done * length + first, (taken - 1) * length + count, tile);
        for (size_t i = 0; !reads_through && i < taken; i++)
            read_elements(self, (done + i) * length + first, count, tile + i * pitch);
        for (size_t entry = 0; entry < count; entry++)
            for (size_t i = 0, row = done % rows, column = done / rows; i < taken; i++) {
                copy_element(to + (entry * stripes + row * columns + column) * size,
                             tile + i * pitch + entry * size, size);
                column += ++row == rows;
                row = row == rows ? 0 : row;
            }
    }
    free(tile);
}

static void read_transposed(npy_source *self, size_t first_row, size_t row_count, char *to) {
    const array_source *array = &self->array;
    const size_t rows = array->rank == 3 ? array->row_count / array->problem_count : 1;
    const size_t first = first_row / rows, count = row_count / rows;
    for (size_t done = 0; done < count; done += TILE_ENTRIES)
        read_stripes(self, first + done, count - done < TILE_ENTRIES ? count - done : TILE_ENTRIES,
                     to + done * rows * array->column_count * element_bytes(self));
}

static void read_rows(array_source *array, size_t first, size_t count, void *to) {
    npy_source *self = (npy_source *)array;
    const size_t elements = count * array->column_count;
    char *stored = (char *)to + elements * (type_bytes(array->type) - element_bytes(self));
    require_unchanged(self);
    if (self->header.is_fortran)
        read_transposed(self, first, count, stored);
    else
        read_elements(self, first * array->column_count, elements, stored);
    require_unchanged(self);
    if (!npy_is_native(self->header.element))
        npy_convert(stored, elements, self->header.element, to);
}

static void rest(array_source *array) {
    npy_source *self = (npy_source *)array;
    if (self->descriptor >= 0)
        close(self->descriptor);
    self->descriptor = -1;
}

static void close_source(array_source *array) {
    rest(array);
    free(array);
}

static npy_source *new_source(const char *name, npy_header header) {
    npy_source *self = allocate_zeros(1, sizeof *self);
    const int64_t *shape = header.shape;
    *self = (npy_source){{name, header.stored_rank, (size_t)shape[0], (size_t)(shape[0] * shape[1]),
                          (size_t)shape[2], npy_type(header.element), .read_rows = read_rows,
                          .rest = rest, .close = close_source},
                         header,
                         .descriptor = -1};
    return self;
}

/* Else a header that claims a vast shape would fill the disk before it was found out. */
static void require_room(const char *name, size_t size) {
    struct statvfs disk;
    if (statvfs(spool_folder(), &disk) == 0 && disk.f_blocks > 0 &&
        size / disk.f_frsize > disk.f_bavail)
        fail(EXIT_USAGE,
             "%s: its header promises %zu bytes, and %s has no room for a copy. Give it as a plain "
             "file, or set TMPDIR to another folder",
             name, size, spool_folder());
}

static void copy_values(source *file, const npy_header *header, spool *copies) {
    if (file->rest)
        require_room(file->name, header->data_bytes);
    source_drop(file, header->data_offset);
    size_t copied = 0;
    /* One byte more is asked for, so that gzip reaches its checksum. */
    for (size_t count = 1; count > 0; copied += count) {
        const size_t left = header->data_bytes - copied;
        source_fill(file, left < COPY_BYTES ? left + 1 : COPY_BYTES);
        count = file->size < left ? file->size : left;
        spool_append(copies, file->bytes, count);
        source_drop(file, count);
    }
    npy_require_size(file->name, header, header->data_offset + copied);
}

array_source *npy_source_open(source *file, spool *copies) {
    source_fill(file, NPY_HEADER_BYTES);
    const npy_header header = npy_read_header(file);
    npy_source *self = new_source(file->name, header);
    if (file->is_plain_file) {
        self->modified = look_at_file(self);
    } else {
        self->copies = copies;
        self->header.data_offset = spool_size(copies);
        copy_values(file, &header, copies);
    }
    return &self->array;
}

array_source *market_source_open(source *file, spool *copies) {
    source_fill_all(file);
    const emfit_array matrix = market_read_dense(file);
    const npy_header header = {
        {'f', sizeof(double), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, array_is_complex(&matrix)},
        matrix.rank,
        {1, matrix.shape[0], matrix.shape[1]},
        .data_offset = spool_size(copies),
        .data_bytes = array_count(&matrix, 0) * array_element_bytes(&matrix)};
    for (size_t done = 0; done < header.data_bytes; done += COPY_BYTES)
        spool_append(copies, (const char *)matrix.data + done,
                     header.data_bytes - done < COPY_BYTES ? header.data_bytes - done : COPY_BYTES);
    free(matrix.data);
    npy_source *self = new_source(file->name, header);
    self->copies = copies;
    return &self->array;
}
