#include "study_table.h"

#include <math.h>
#include <string.h>

static int find_name(const char *const *names, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

int text_column(const emfit_table *table, const char *name) {
    return find_name(table->names, table->text_columns, name);
}

int number_column(const emfit_table *table, const char *name) {
    return find_name(table->names + table->text_columns, table->number_columns, name);
}

const char *text_at(const emfit_table *table, int64_t row, int column) {
    return column < 0 ? "" : table->texts[row * table->text_columns + column];
}

double number_at(const emfit_table *table, int64_t row, int column) {
    return column < 0 ? NAN : table->numbers[row * table->number_columns + column];
}

int64_t sum_of_column(const emfit_table *table, const char *name) {
    const int column = number_column(table, name);
    int64_t sum = 0;
    for (int64_t row = 0; column >= 0 && row < table->rows; row++)
        sum += (int64_t)number_at(table, row, column);
    return sum;
}
