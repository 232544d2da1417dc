#include "columns.h"

#include "options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A column of labels may hold a few that look like numbers. One with more than this share of
 * numbers is numeric, and its texts are typing errors. */
static const double LABEL_NUMBER_SHARE = 0.1;

static const char INTERCEPT[] = "intercept";

static column_list new_list(size_t capacity) {
    return (column_list){allocate_zeros(capacity, sizeof(size_t)), 0};
}

name_list column_names(const table *data, column_list columns) {
    name_list names = {lasting_zeros(columns.count, sizeof(char *)), columns.count};
    for (size_t i = 0; i < columns.count; i++)
        names.items[i] =
            columns.at[i] == INTERCEPT_COLUMN ? INTERCEPT : table_name(data, columns.at[i]);
    return names;
}

bool has_complex_cells(const table *data, column_list columns) {
    for (size_t i = 0; i < columns.count; i++)
        if (data->columns[columns.at[i]].is_complex)
            return true;
    return false;
}

/* Why a column is sought. It is put into words only for an error, since files come by the thousand.
 */
typedef struct {
    const char *option; /* NULL when an earlier file has the column */
    bool is_inherited, may_be_file;
} wish;

static const char *wish_text(wish wanted_by) {
    if (!wanted_by.option)
        return "an earlier file has it";
    const char *flag = option_spelling(wanted_by.option);
    if (wanted_by.is_inherited)
        return lasting_text("the fit used it; %s can name another", flag);
    return lasting_text("%s names it%s", flag,
                        wanted_by.may_be_file ? ", and it is not a file" : "");
}

static size_t find_column(table *data, const char *name, wish wanted_by) {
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
    fail(EXIT_USAGE, "%s has no column '%s' (%s)%s %s %s", data->file, excerpt(name),
         wish_text(wanted_by), *nearest ? nearest : ".",
         has_header ? "Its columns are" : "It has no header, so its columns are",
         list_names(names));
}

static size_t take_column(table *data, const char *name, wish wanted_by, bool *taken) {
    const size_t column = find_column(data, name, wanted_by);
    if (taken[column])
        fail(EXIT_USAGE, "column '%s' is named twice (%s), but can have only one role",
             excerpt(name), wish_text(wanted_by));
    taken[column] = true;
    return column;
}

static column_list find_columns(table *data, name_list names, wish wanted_by, bool *taken) {
    column_list columns = new_list(names.count + 1);
    for (; columns.count < names.count; columns.count++)
        columns.at[columns.count] = take_column(data, names.items[columns.count], wanted_by, taken);
    return columns;
}

static column_list find_input(table *data, const row_input *input, bool *taken) {
    const emfit_input_info *info = input->info;
    const wish wanted_by = {info->name, input->is_inherited, info->kind != EMFIT_INPUT_ROW};
    column_list columns = new_list(input->columns.count);
    for (; columns.count < input->columns.count; columns.count++) {
        const char *name = input->columns.items[columns.count];
        if (takes_several_columns(info) && strcasecmp(name, INTERCEPT) == 0 &&
            table_find(data, name) == NAME_ABSENT) {
            columns.at[columns.count] = INTERCEPT_COLUMN;
            continue;
        }
        const size_t column = columns.at[columns.count] = take_column(data, name, wanted_by, taken);
        data->columns[column].reading = info->is_label                     ? READ_NOTHING
                                        : strcmp(info->name, "event") == 0 ? READ_ANSWERS
                                                                           : READ_NUMBERS;
    }
    return columns;
}

static bool is_numeric(const table *data, size_t column) {
    const column_content *content = &data->columns[column];
    return (double)(content->numbers + content->printed_numbers) >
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

/* As `emfit simulate` writes them. */
static bool starts_with_replicates(const table *data) {
    return strcmp(table_heading(data, 0), "replicate") == 0 &&
           strcmp(table_heading(data, 1), "x1") == 0;
}

static void choose_values(const table *data, const bool *taken, column_roles *roles) {
    for (size_t column = 0; column < data->column_count; column++) {
        if (taken[column])
            continue;
        const column_content *content = &data->columns[column];
        if (is_numeric(data, column) && !content->is_spare &&
            !(column == 0 && starts_with_row_numbers(data)))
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
    const column_list shared = find_columns(data, features, (wish){0}, taken);
    for (size_t i = 0; i < values->count; i++)
        if (!taken[values->at[i]])
            fail(EXIT_USAGE,
                 "%s has numbers in column '%s', but an earlier file has none; choose the "
                 "columns with --columns",
                 data->file, excerpt(table_name(data, values->at[i])));
    free(values->at);
    *values = shared;
}

static void require_numbers(const table *data, const column_request *request,
                            const column_roles *roles) {
    column_list numeric = new_list(data->column_count);
    for (; numeric.count < roles->values.count; numeric.count++)
        numeric.at[numeric.count] = roles->values.at[numeric.count];
    for (size_t i = 0; i < roles->input_count; i++)
        for (size_t j = 0; j < roles->inputs[i].count; j++) {
            const size_t column = roles->inputs[i].at[j];
            const emfit_input_info *info = request->inputs[i].info;
            if (info->is_label || column == INTERCEPT_COLUMN)
                continue;
            if (data->columns[column].is_complex)
                fail(EXIT_USAGE, "%s: column '%s' is complex, but %s must be real", data->file,
                     excerpt(table_name(data, column)), option_spelling(info->name));
            numeric.at[numeric.count++] = column;
        }
    table_require_numbers(data, numeric.at, numeric.count,
                          request->values.count ? ""
                                                : "; correct it, or choose others with --columns");
    free(numeric.at);
}

static _Noreturn void refuse_no_values(const table *data, column_list left_out) {
    for (size_t i = 0; i < left_out.count; i++) {
        const example cell = data->columns[left_out.at[i]].first_text;
        double parts[2];
        if (cell.line && number_parse_complex(cell.text, parts))
            fail(EXIT_USAGE, "%s is complex, but the model takes only real values",
                 table_place_of_line(data, cell.line, left_out.at[i]));
    }
    fail(EXIT_USAGE, "%s has no numeric column to fit%s", data->file,
         left_out.count ? lasting_text("; these hold text or nothing: %s",
                                       list_names(column_names(data, left_out)))
                        : "");
}

static column_list find_values(table *data, const column_request *request, bool *taken) {
    return find_columns(data, request->values, (wish){"columns", request->inherits_values, false},
                        taken);
}

static void take_first_as_key(column_roles *roles, bool *taken) {
    roles->keys.at[roles->keys.count++] = 0;
    taken[0] = true;
}

column_roles name_roles(table *data, const column_request *request) {
    bool *taken = allocate_zeros(data->column_count, sizeof *taken);
    column_roles roles = {.inputs = allocate_zeros(request->input_count, sizeof(column_list))};
    roles.keys =
        find_columns(data, request->keys, (wish){"by", request->inherits_keys, false}, taken);
    for (; roles.input_count < request->input_count; roles.input_count++)
        roles.inputs[roles.input_count] =
            find_input(data, &request->inputs[roles.input_count], taken);
    if (request->values.count && !request->by_rows)
        roles.values = find_values(data, request, taken);
    if (!request->by_rows && !roles.keys.count && !taken[0] && starts_with_replicates(data))
        take_first_as_key(&roles, taken);
    for (size_t i = 0; i < roles.keys.count; i++)
        data->columns[roles.keys.at[i]].reading = READ_NOTHING;
    for (size_t column = 0; roles.values.count && column < data->column_count; column++)
        if (!taken[column])
            data->columns[column].reading = READ_NOTHING;
    free(taken);
    return roles;
}

static void mark_taken(column_list columns, bool *taken) {
    for (size_t i = 0; i < columns.count; i++)
        if (columns.at[i] != INTERCEPT_COLUMN)
            taken[columns.at[i]] = true;
}

void settle_roles(table *data, const column_request *request, name_list features,
                  column_roles *roles) {
    bool *taken = allocate_zeros(data->column_count, sizeof *taken);
    mark_taken(roles->keys, taken);
    for (size_t i = 0; i < roles->input_count; i++)
        mark_taken(roles->inputs[i], taken);
    if (request->by_rows && request->values.count)
        roles->values = find_values(data, request, taken);
    if (request->by_rows && !roles->keys.count && !taken[0] && starts_with_row_names(data))
        take_first_as_key(roles, taken);
    if (!request->values.count) {
        roles->values = new_list(data->column_count);
        roles->left_out = new_list(data->column_count);
        choose_values(data, taken, roles);
        if (features.count)
            follow_features(data, features, taken, &roles->values);
    }
    if (!request->by_rows)
        require_distinct_names(data, roles->values);
    if (!roles->values.count)
        refuse_no_values(data, roles->left_out);
    require_numbers(data, request, roles);
    free(taken);
}

column_list matrix_columns(const table *data) {
    column_list columns = new_list(data->column_count);
    for (size_t column = 0; column < data->column_count; column++) {
        const column_content *content = &data->columns[column];
        const bool names_rows = column == 0 && (starts_with_row_numbers(data) ||
                                                (content->texts && !is_numeric(data, 0)));
        const bool is_blank = !*table_heading(data, column) && !content->numbers && !content->texts;
        if (!names_rows && !(is_blank && column + 1 == data->column_count))
            columns.at[columns.count++] = column;
    }
    table_require_numbers(data, columns.at, columns.count, "");
    return columns;
}

column_list picked_columns(const column_roles *roles) {
    size_t count = roles->values.count;
    for (size_t i = 0; i < roles->input_count; i++)
        count += roles->inputs[i].count;
    column_list picks = new_list(count);
    for (size_t i = 0; i <= roles->input_count; i++) {
        const column_list each = i == 0 ? roles->values : roles->inputs[i - 1];
        for (size_t j = 0; j < each.count; j++)
            picks.at[picks.count++] = each.at[j];
    }
    return picks;
}

void roles_free(column_roles *roles) {
    free(roles->values.at);
    free(roles->keys.at);
    for (size_t i = 0; i < roles->input_count; i++)
        free(roles->inputs[i].at);
    free(roles->inputs);
    free(roles->left_out.at);
}
