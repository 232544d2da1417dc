#include "csv_writer.h"

#include "array.h"
#include "number.h"
#include "spreadsheet.h"

#include <csv.h>
#include <math.h>
#include <string.h>

static FILE *begin_cell(csv_writer *writer) {
    if (writer->in_row)
        putc_unlocked(',', writer->output->stream);
    writer->in_row = true;
    return writer->output->stream;
}

void write_text(csv_writer *writer, const char *text) {
    FILE *stream = begin_cell(writer);
    text = guard_formula(text);
    /* Some spreadsheets also cut at semicolons and tabs. */
    if (strpbrk(text, ",\"\r\n;\t"))
        csv_fwrite(stream, text, strlen(text));
    else
        fwrite_unlocked(text, 1, strlen(text), stream);
}

void write_number(csv_writer *writer, double value) {
    FILE *stream = begin_cell(writer);
    char text[NUMBER_TEXT_SIZE];
    if (!isnan(value))
        fwrite_unlocked(text, 1, number_format(value, text), stream);
}

void write_element(csv_writer *writer, const emfit_array *array, size_t index) {
    const double real = array_element(array, (int64_t)index, 0);
    if (!array_is_complex(array) || isnan(real)) {
        write_number(writer, real);
        return;
    }
    char parts[2][NUMBER_TEXT_SIZE];
    number_format(real, parts[0]);
    number_format(array_element(array, (int64_t)index, 1), parts[1]);
    /* Without the brackets, a spreadsheet would take -1+2j for a formula. */
    fprintf(begin_cell(writer), "(%s%s%sj)", parts[0], *parts[1] == '-' ? "" : "+", parts[1]);
}

void write_parameter_names(csv_writer *writer, const parameter_set *set) {
    for (size_t i = 0; i < set->column_count; i++)
        write_text(writer, set->columns[i].name);
}

void write_parameters(csv_writer *writer, const parameter_set *set, double *const *blocks,
                      size_t index) {
    for (size_t i = 0; i < set->column_count; i++) {
        const size_t block = set->columns[i].block;
        write_number(writer,
                     blocks[block][index * set->blocks[block].size + set->columns[i].offset]);
    }
}

void write_row_end(csv_writer *writer) {
    putc_unlocked('\n', writer->output->stream);
    writer->in_row = false;
    output_check(writer->output);
}
