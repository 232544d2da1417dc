#include "columns.h"

#include <stdlib.h>
#include <string.h>

/* A column of labels may hold a few that look like numbers. One with more than this share of
 * numbers is numeric, and its texts are typing errors. */
static const double LABEL_NUMBER_SHARE = 0.1;

static column_list new_list(size_t capacity) {
    return (column_list){allocate_zeros(capacity, sizeof(size_t)), 0};
}

name_list column_names(const table *data, column_list columns) {
    name_list names = {lasting_zeros(columns.count, sizeof(char *)), columns.count};
    for (size_t i = 0; i < columns.count; i++)
        names.items[i] = table_name(data, columns.at[i]);
    return names;
}

static size_t find_column(table *data, const char *name, const char *wanted_by) {
    const int64_t found = table_find(data, name);
    if (found >= 0)
        return (size_t)found;
    char *end = NULL;
    const size_t position = strtoull(name, &end, 10);
    if (!*end && position >= 1 && position <= data->column_count)
        return position - 1;

    column_list all = new_list(data->column_count);
    for (; all.count < data->column_count; all.count++)
        all.at[all.count] = all.count;
    const name_list names = column_names(data, all);
    const char *nearest = suggestion(name, names.items, names.count);
    const bool has_header = data->layout.header.width > 0;
    fail(EXIT_USAGE, "%s has no column '%s' (%s)%s %s %s", data->file, excerpt(name), wanted_by,
         *nearest ? nearest : ".",
         has_header ? "Its columns are" : "It has no header, so its columns are",
         list_names(names));
}

static column_list find_columns(table *data, name_list names, const char *wanted_by, bool *taken) {
    column_list columns = new_list(names.count + 1);
    for (size_t i = 0; i < names.count; i++) {
        const size_t column = find_column(data, names.items[i], wanted_by);
        if (taken[column])
            fail(EXIT_USAGE,
                 "column '%s' is named twice among --columns, --by and "
                 "--sample-weight",
                 excerpt(names.items[i]));
        taken[column] = true;
        columns.at[columns.count++] = column;
    }
    return columns;
}

static bool is_numeric(const table *data, size_t column) {
    const column_content *content = &data->columns[column];
    return (double)content->numbers >
           LABEL_NUMBER_SHARE * (double)(content->numbers + content->texts);
}

/* pandas and R write row numbers under no name, and pandas reads them back as "Unnamed: 0". */
static bool starts_with_row_numbers(const table *data) {
    const char *heading = table_heading(data, 0);
    return data->layout.header.width > 0 && (!*heading || strcmp(heading, "Unnamed: 0") == 0);
}

static bool starts_with_row_names(const table *data) {
    return starts_with_row_numbers(data) || data->columns[0].texts > data->columns[0].numbers;
}

static void choose_values(const table *data, const bool *taken, column_roles *roles) {
    for (size_t column = 0; column < data->column_count; column++) {
        if (taken[column])
            continue;
        const column_content *content = &data->columns[column];
        if (is_numeric(data, column) && !(column == 0 && starts_with_row_numbers(data)))
            roles->values.at[roles->values.count++] = column;
        else if (*table_heading(data, column) || content->numbers || content->texts)
            roles->left_out.at[roles->left_out.count++] = column;
    }
}

static void require_distinct_names(table *data, column_list columns) {
    for (size_t i = 0; i < columns.count; i++)
        if (*table_heading(data, columns.at[i]))
            table_find(data, table_heading(data, columns.at[i]));
}

/* Puts the features of an earlier file in place of this file's own choice. */
static void follow_features(table *data, name_list features, bool *taken, column_list *values) {
    const column_list shared = find_columns(data, features, "an earlier file has it", taken);
    for (size_t i = 0; i < values->count; i++)
        if (!taken[values->at[i]])
            fail(EXIT_USAGE,
                 "%s has numbers in column '%s', but an earlier file has none; choose the "
                 "columns with --columns",
                 data->file, excerpt(table_name(data, values->at[i])));
    free(values->at);
    *values = shared;
}

static void require_numbers(const table *data, const column_roles *roles, bool chosen_by_user) {
    column_list numeric = new_list(roles->values.count + 1);
    for (; numeric.count < roles->values.count; numeric.count++)
        numeric.at[numeric.count] = roles->values.at[numeric.count];
    if (roles->weight.count)
        numeric.at[numeric.count++] = roles->weight.at[0];
    table_require_numbers(data, numeric.at, numeric.count,
                          chosen_by_user ? "" : "; correct it, or choose others with --columns");
    free(numeric.at);
}

column_roles assign_roles(table *data, const column_request *request, name_list features) {
    bool *taken = allocate_zeros(data->column_count, sizeof *taken);
    column_roles roles = {.left_out = new_list(data->column_count)};
    roles.keys = find_columns(data, request->keys, "--by names it", taken);
    roles.weight = find_columns(data, request->weight, "--sample-weight names it", taken);
    const bool chosen_by_user = request->values.count > 0;
    roles.values = chosen_by_user ? find_columns(data, request->values, "--columns names it", taken)
                                  : new_list(data->column_count);
    if (request->by_rows && !roles.keys.count && !taken[0] && starts_with_row_names(data)) {
        roles.keys.at[roles.keys.count++] = 0;
        taken[0] = true;
    }
    if (!chosen_by_user)
        choose_values(data, taken, &roles);
    if (!chosen_by_user && features.count)
        follow_features(data, features, taken, &roles.values);
    if (!request->by_rows)
        require_distinct_names(data, roles.values);
    if (!roles.values.count)
        fail(EXIT_USAGE, "%s has no numeric column to fit%s", data->file,
             roles.left_out.count ? lasting_text("; these hold text or nothing: %s",
                                                 list_names(column_names(data, roles.left_out)))
                                  : "");
    require_numbers(data, &roles, chosen_by_user);
    free(taken);
    return roles;
}

void roles_free(column_roles *roles) {
    free(roles->values.at);
    free(roles->keys.at);
    free(roles->weight.at);
    free(roles->left_out.at);
}
