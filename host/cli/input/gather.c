#include "gather.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Room to put a row's key together. */
typedef struct {
    name_list parts;
    char (*numbers)[NUMBER_TEXT_SIZE];
    text_buffer joined;
} key_room;

/* One file on its way into the batch. */
typedef struct {
    table *data;
    column_roles roles;
    key_room *key;
    size_t stacked_rows;
    size_t first_number; /* of problems that have no key */
    bool is_alone;
} input;

static size_t row_total(const batch *problems) {
    return (size_t)problems->offsets[problems->problem_count];
}

static size_t numbers_in_row(const batch *problems) {
    return problems->feature_count << problems->is_complex;
}

/* Makes room for a problem's rows. `key` is NULL when the problem is the whole file. */
static void add_problem(batch *problems, const input *file, const char *key, size_t rows) {
    const size_t index = problems->problem_count, total = row_total(problems) + rows;
    problems->ids = reserve(problems->ids, &problems->id_capacity, index + 1, sizeof(char *));
    problems->offsets =
        reserve(problems->offsets, &problems->offset_capacity, index + 2, sizeof(int64_t));
    problems->ids[index] = !key             ? file->data->file
                           : file->is_alone ? key
                                            : lasting_text("%s:%s", file->data->file, key);
    problems->offsets[++problems->problem_count] = (int64_t)total;
    problems->values = reserve(problems->values, &problems->value_capacity,
                               total * numbers_in_row(problems), sizeof(double));
    for (size_t i = 0; i < problems->request.input_count; i++) {
        gathered_input *each = &problems->inputs[i];
        each->values = reserve(each->values, &each->capacity,
                               total * problems->request.inputs[i].columns.count, sizeof(double));
    }
    if (problems->notes_places)
        problems->places =
            reserve(problems->places, &problems->place_capacity, total, sizeof(row_place));
}

static void copy_cells(batch *problems, const table *data, size_t row, column_list columns,
                       bool as_complex, double *to) {
    for (size_t i = 0; i < columns.count; i++) {
        const size_t column = columns.at[i];
        *to = column == INTERCEPT_COLUMN ? 1 : table_number(data, row, column);
        if (isnan(*to++) && !problems->first_missing)
            problems->first_missing = table_place(data, row, column);
        if (as_complex)
            *to++ = table_imaginary(data, row, column);
    }
}

/* Lasts until the next call. Several keys are joined as plate/well, and a slash within one is
 * escaped, so that ids stay distinct. */
static const char *key_of(const input *file, size_t row) {
    key_room *room = file->key;
    for (size_t i = 0; i < room->parts.count; i++)
        room->parts.items[i] =
            table_text(file->data, row, file->roles.keys.at[i], room->numbers[i]);
    return room->parts.count == 1 ? room->parts.items[0]
                                  : join_names(room->parts, '/', "/", &room->joined);
}

static bool repeats_key(const input *file, size_t row) {
    for (size_t i = 0; i < file->roles.keys.count; i++) {
        char room[NUMBER_TEXT_SIZE], room_above[NUMBER_TEXT_SIZE];
        const size_t column = file->roles.keys.at[i];
        if (strcmp(table_text(file->data, row, column, room),
                   table_text(file->data, row - 1, column, room_above)) != 0)
            return false;
    }
    return true;
}

static void add_each_row(batch *problems, const input *file) {
    const table *data = file->data;
    for (size_t row = 0; row < data->row_count; row++) {
        column_list columns = file->roles.values;
        char room[NUMBER_TEXT_SIZE];
        while (columns.count > 0 && !*table_text(data, row, columns.at[columns.count - 1], room))
            columns.count--;
        const size_t start = row_total(problems);
        add_problem(problems, file,
                    file->roles.keys.count ? lasting_copy(key_of(file, row))
                                           : lasting_text("%zu", row + file->first_number),
                    columns.count);
        copy_cells(problems, data, row, columns, problems->is_complex,
                   problems->values + start * numbers_in_row(problems));
    }
}

typedef struct {
    const char *key;
    size_t rows, next_row;
} group;

typedef struct {
    group *items; /* in order of first appearance */
    size_t count, capacity;
    name_index by_key;
} group_list;

static size_t find_group(group_list *groups, const char *key) {
    const int64_t found = key ? name_index_find(&groups->by_key, key) : NAME_ABSENT;
    if (found >= 0)
        return (size_t)found;
    if (key)
        name_index_add(&groups->by_key, key, groups->count);
    groups->items = reserve(groups->items, &groups->capacity, groups->count + 1, sizeof(group));
    groups->items[groups->count] = (group){.key = key ? lasting_copy(key) : NULL};
    return groups->count++;
}

static size_t group_of_row(group_list *groups, const input *file, size_t row, size_t above) {
    const size_t stacked = file->stacked_rows;
    if (stacked)
        return row % stacked
                   ? above
                   : find_group(groups, lasting_text("%zu", row / stacked + file->first_number));
    if (row > 0 && repeats_key(file, row))
        return above;
    return find_group(groups, file->roles.keys.count ? key_of(file, row) : NULL);
}

static group_list new_groups(void) {
    group_list groups = {0};
    groups.items = reserve(NULL, &groups.capacity, 1, sizeof(group));
    return groups;
}

static void groups_free(group_list *groups) {
    free(groups->items);
    name_index_free(&groups->by_key);
}

/* Numbers a column's labels in order of first appearance, each problem's apart, and writes the
 * numbers to the table. An empty label is missing. Reorders `order` to bring equal labels together.
 */
static void gather_labels(table *data, size_t column, const size_t *membership, size_t *order) {
    group_list labels = new_groups();
    size_t *label_at = allocate_zeros(data->row_count, sizeof *label_at);
    size_t *sorted = allocate_zeros(data->row_count, sizeof *sorted);
    text_buffer key = {0};
    for (size_t i = 0; i < data->row_count; i++) {
        char problem[NUMBER_TEXT_SIZE], room[NUMBER_TEXT_SIZE];
        number_format((double)membership[order[i]], problem);
        const char *parts[] = {problem, table_text(data, order[i], column, room)};
        label_at[i] = find_group(&labels, join_names((name_list){parts, 2}, '/', "", &key));
        labels.items[label_at[i]].rows++;
        if (*parts[1])
            table_set_number(data, order[i], column, (double)label_at[i]);
    }
    for (size_t i = 1; i < labels.count; i++)
        labels.items[i].next_row = labels.items[i - 1].next_row + labels.items[i - 1].rows;
    for (size_t i = 0; i < data->row_count; i++)
        sorted[labels.items[label_at[i]].next_row++] = order[i];
    memcpy(order, sorted, data->row_count * sizeof *order);
    free(key.text);
    free(sorted);
    free(label_at);
    groups_free(&labels);
}

/* The rows in the order that their problems take them. The library sees a new label wherever one
 * changes, so each label's rows must lie together. The caller frees the result. */
static size_t *order_rows(const column_request *request, const input *file,
                          const size_t *membership) {
    size_t *order = allocate_zeros(file->data->row_count, sizeof *order);
    for (size_t row = 0; row < file->data->row_count; row++)
        order[row] = row;
    for (size_t i = 0; i < request->input_count; i++)
        if (request->inputs[i].info->is_label)
            gather_labels(file->data, file->roles.inputs[i].at[0], membership, order);
    return order;
}

static void add_groups(batch *problems, const input *file) {
    const table *data = file->data;
    group_list groups = new_groups();
    size_t *membership = allocate_zeros(data->row_count, sizeof *membership);
    for (size_t row = 0, index = 0; row < data->row_count; row++) {
        index = membership[row] = group_of_row(&groups, file, row, index);
        groups.items[index].rows++;
    }
    const size_t first_problem = problems->problem_count, first_row = row_total(problems);
    for (group *each = groups.items; each < groups.items + groups.count; each++) {
        each->next_row = row_total(problems);
        add_problem(problems, file, each->key, each->rows);
    }
    size_t *order = order_rows(&problems->request, file, membership);
    for (const size_t *row = order; row < order + data->row_count; row++) {
        const size_t to = groups.items[membership[*row]].next_row++;
        copy_cells(problems, data, *row, file->roles.values, problems->is_complex,
                   problems->values + to * numbers_in_row(problems));
        for (size_t i = 0; i < file->roles.input_count; i++)
            copy_cells(problems, data, *row, file->roles.inputs[i], false,
                       problems->inputs[i].values + to * file->roles.inputs[i].count);
        if (problems->notes_places)
            problems->places[first_row + *row] = (row_place){first_problem + membership[*row], to};
    }
    free(order);
    free(membership);
    groups_free(&groups);
}

static void adopt_columns(batch *problems, const input *file) {
    const table *data = file->data;
    problems->columns = column_names(data, file->roles.values);
    problems->keys = column_names(data, file->roles.keys);
    for (size_t i = 0; i < file->roles.input_count; i++)
        problems->inputs[i].columns = column_names(data, file->roles.inputs[i]);
    problems->is_complex = has_complex_cells(data, file->roles.values);
    problems->left_out = column_names(data, file->roles.left_out);
    if (!problems->request.by_rows)
        problems->features = problems->columns;
    problems->feature_count = problems->request.by_rows ? 1 : problems->columns.count;
    if (data->layout.title_lines)
        problems->skipped =
            lasting_text("%s down to line %" PRId64, data->file, data->layout.title_lines);
}

static size_t count_empty_lines(const table *data) {
    const grid_row *rows = data->cells.rows;
    return (size_t)(rows[data->row_count - 1].line - rows[0].line + 1) - data->row_count;
}

void gather_problems(batch *problems, table *data, size_t stacked_rows, bool is_alone) {
    input file = {data, .stacked_rows = stacked_rows, .is_alone = is_alone,
                  .first_number = is_alone ? (size_t)problems->first_index + 1 : 1};
    if (data->row_count == 0) {
        add_problem(problems, &file, NULL, 0);
        return;
    }
    file.roles = assign_roles(data, &problems->request, problems->features);
    if (!problems->feature_count)
        adopt_columns(problems, &file);
    else if (problems->is_complex != has_complex_cells(data, file.roles.values))
        fail(EXIT_USAGE,
             "%s has %s values, but an earlier file has %s ones; give them in separate runs",
             data->file, problems->is_complex ? "real" : "complex",
             problems->is_complex ? "complex" : "real");
    if (data->cells.text)
        problems->empty_lines += count_empty_lines(data);
    const size_t keys = file.roles.keys.count;
    key_room room = {{allocate_zeros(keys, sizeof(char *)), keys},
                     .numbers = allocate_zeros(keys, NUMBER_TEXT_SIZE)};
    file.key = &room;
    if (problems->request.by_rows)
        add_each_row(problems, &file);
    else
        add_groups(problems, &file);
    free(room.parts.items);
    free(room.numbers);
    free(room.joined.text);
    roles_free(&file.roles);
}
