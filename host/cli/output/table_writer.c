#include "table_writer.h"

#include "array.h"
#include "file_format.h"
#include "hdf5/hdf5_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct table_writer {
    const output_file *output;
    const table_encoder *encoder;
    void *state; /* NULL before the first cell */
    table_column *columns;
    size_t column_count, capacity;
    size_t next_column;
};

table_writer *table_writer_open(const output_file *output) {
    table_writer *writer = allocate_zeros(1, sizeof *writer);
    writer->output = output;
    const file_format format = format_of(output->name);
    writer->encoder = format == FORMAT_HDF5         ? &HDF5_ENCODER
                      : format == FORMAT_JSON_LINES ? &JSON_LINES_ENCODER
                                                    : &CSV_ENCODER;
    return writer;
}

static void *state_of(table_writer *writer) {
    if (!writer->state)
        writer->state =
            writer->encoder->begin(writer->output, writer->columns, writer->column_count);
    return writer->state;
}

static void end_table(table_writer *writer) {
    writer->encoder->finish(state_of(writer));
    for (size_t i = 0; i < writer->column_count; i++) {
        free(writer->columns[i].name);
        free(writer->columns[i].block);
    }
    free(writer->columns);
    *writer = (table_writer){.output = writer->output, .encoder = writer->encoder};
}

void table_writer_restart(table_writer *writer) {
    end_table(writer);
    FILE *stream = writer->output->stream;
    if (fseek(stream, 0, SEEK_SET) != 0 || ftruncate(fileno(stream), 0) != 0)
        fail(EXIT_FAILED, "cannot write %s: %s", writer->output->name, strerror(errno));
}

void table_writer_finish(table_writer *writer) {
    end_table(writer);
    free(writer);
}

static char *copy_of(const char *text) {
    const size_t size = strlen(text) + 1;
    return memcpy(allocate_zeros(size, 1), text, size);
}

void declare_in_block(table_writer *writer, const char *block, const char *name, column_kind kind) {
    writer->columns =
        reserve(writer->columns, &writer->capacity, writer->column_count + 1, sizeof(table_column));
    writer->columns[writer->column_count++] = (table_column){copy_of(name), copy_of(block), kind};
}

void declare_column(table_writer *writer, const char *name, column_kind kind) {
    declare_in_block(writer, name, name, kind);
}

void declare_parameters(table_writer *writer, const parameter_set *set) {
    for (size_t i = 0; i < set->column_count; i++)
        declare_in_block(writer, set->blocks[set->columns[i].block].name, set->columns[i].name,
                         COLUMN_REAL);
}

bool has_columns(const table_writer *writer) {
    return writer->column_count > 0;
}

column_kind kind_of_report(const char *name) {
    static const char *const counts[] = {
        "k",         "iterations", "free_parameters", "test_replicates", "valid_replicates",
        "replicate", "replicates", "converged",       "max_iter",        "degenerate",
        "bad_input", "failed"};
    for (size_t i = 0; i < LENGTH(counts); i++)
        if (strcmp(name, counts[i]) == 0)
            return COLUMN_WHOLE;
    return COLUMN_REAL;
}

column_kind kind_of_elements(const emfit_array *array) {
    return array_is_complex(array) ? COLUMN_COMPLEX : COLUMN_REAL;
}

void write_text(table_writer *writer, const char *text) {
    writer->encoder->text(state_of(writer), writer->next_column++, text);
}

void write_number(table_writer *writer, double value) {
    writer->encoder->number(state_of(writer), writer->next_column++, value, 0);
}

void write_element(table_writer *writer, const emfit_array *array, size_t index) {
    writer->encoder->number(state_of(writer), writer->next_column++,
                            array_element(array, (int64_t)index, 0),
                            array_is_complex(array) ? array_element(array, (int64_t)index, 1) : 0);
}

void write_row_end(table_writer *writer) {
    writer->encoder->end_row(state_of(writer));
    writer->next_column = 0;
}
