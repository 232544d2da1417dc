#include "intake.h"

#include "array.h"
#include "file_format.h"
#include "gather.h"
#include "hdf5/hdf5_files.h"
#include "matrix_market.h"
#include "npy_source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_CELLS = 1 << 16 };

/* One file on its way into the catalogue. */
typedef struct {
    catalogue *contents;
    const invocation *run;
    const char *name;
    bool is_alone;
    table data;
    column_roles roles;
} intake;

static bool has_all(table *data, name_list names) {
    for (size_t i = 0; i < names.count; i++)
        if (table_find(data, names.items[i]) == NAME_ABSENT)
            return false;
    return true;
}

static void do_without(input_facts *facts, name_list names, const char *option_name) {
    facts->not_found.items[facts->not_found.count++] =
        lasting_text("%s (%s)", list_names(names), option_spelling(option_name));
}

/* New data need not have the keys, weights and so on of the data that was fitted, and without a
 * header its features go by position. The first file decides. */
static void drop_inherited(input_facts *facts, table *data) {
    column_request *request = &facts->request;
    if (facts->problem_count > 0)
        return;
    if (request->inherits_keys && !has_all(data, request->keys)) {
        do_without(facts, request->keys, "by");
        request->keys.count = 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < request->input_count; i++) {
        const row_input input = request->inputs[i];
        if (input.is_inherited && input.info->kind == EMFIT_INPUT_ROW &&
            !has_all(data, input.columns))
            do_without(facts, input.columns, input.info->name);
        else
            request->inputs[kept++] = input;
    }
    request->input_count = kept;
    if (request->inherits_values && !data->layout.header.width && !has_all(data, request->values))
        request->values.count = 0;
}

static void adopt_columns(const intake *file, bool is_complex) {
    input_facts *facts = &file->contents->facts;
    const table *data = &file->data;
    facts->columns = column_names(data, file->roles.values);
    facts->keys = column_names(data, file->roles.keys);
    facts->left_out = column_names(data, file->roles.left_out);
    if (!facts->request.by_rows)
        facts->features = facts->columns;
    facts->feature_count = facts->request.by_rows ? 1 : facts->columns.count;
    facts->is_complex = is_complex;
    if (data->layout.title_lines)
        facts->skipped =
            lasting_text("%s down to line %" PRId64, data->file, data->layout.title_lines);
    array_source *stored = &file->contents->store->array;
    stored->type = is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    stored->column_count = facts->feature_count;
    for (size_t i = 0; i < file->roles.input_count; i++) {
        facts->input_columns[i] = column_names(data, file->roles.inputs[i]);
        stored->column_count += file->roles.inputs[i].count;
    }
}

/* The first file that has rows gives the run its columns. */
static void agree_with_earlier(const intake *file, bool is_complex) {
    const input_facts *facts = &file->contents->facts;
    if (!facts->feature_count)
        adopt_columns(file, is_complex);
    else if (facts->is_complex != is_complex)
        fail(EXIT_USAGE,
             "%s has %s values, but an earlier file has %s ones; give them in separate runs",
             file->name, is_complex ? "complex" : "real", is_complex ? "real" : "complex");
}

static void settle_columns(intake *file) {
    const input_facts *facts = &file->contents->facts;
    settle_roles(&file->data, &facts->request, facts->features, &file->roles);
    agree_with_earlier(file, has_complex_cells(&file->data, file->roles.values));
}

/* It has no problems yet, but knows how the file's are to be named. */
static segment new_segment(const intake *file, array_source *array) {
    const input_facts *facts = &file->contents->facts;
    return (segment){array, facts->problem_count, .prefix = file->is_alone ? NULL : file->name,
                     .first_number = file->is_alone ? (size_t)facts->first_index + 1 : 1};
}

static void add_segment(catalogue *contents, segment added) {
    contents->facts.problem_count += added.count;
    segment *last =
        contents->segment_count ? &contents->segments[contents->segment_count - 1] : NULL;
    if (last && last->array == added.array && !last->places && !added.places) {
        last->count += added.count;
        return;
    }
    contents->segments = reserve(contents->segments, &contents->segment_capacity,
                                 contents->segment_count + 1, sizeof added);
    contents->segments[contents->segment_count++] = added;
}

static void add_empty_problem(const intake *file) {
    catalogue *contents = file->contents;
    problem_store *store = contents->store;
    store_end_problem(store, file->name, NULL);
    add_segment(contents, (segment){&store->array, contents->facts.problem_count, 1,
                                    .first_in_array = store->array.problem_count - 1});
}

static void add_draft(const intake *file, draft *rows) {
    catalogue *contents = file->contents;
    problem_store *store = contents->store;
    segment added = new_segment(file, &store->array);
    gathering plan = {rows,
                      picked_columns(&file->roles),
                      .has_keys = file->roles.keys.count || rows->is_of_batch,
                      .is_scattered = draft_finish(rows),
                      .prefix = added.prefix,
                      .first_number = added.first_number};
    plan.notes_places = file->run->given.call == EMFIT_FOR_PREDICT &&
                        (plan.is_scattered || rows->label_column != SIZE_MAX);
    added.prefix = NULL; /* the store has whole ids */
    added.first_in_array = store->array.problem_count;
    added.places = plan.notes_places ? &store->places : NULL;
    added.first_place = spool_size(&store->places) / sizeof(row_place);
    added.is_indivisible = plan.notes_places && plan.is_scattered;
    const gap_place gap = gather_problems(&plan, store);
    if (gap.line && !contents->facts.first_missing)
        contents->facts.first_missing = table_place_of_line(&file->data, gap.line, gap.column);
    added.count = store->array.problem_count - added.first_in_array;
    add_segment(contents, added);
    free(plan.picks.at);
}

static void take_in_text(intake *file, source *text) {
    input_facts *facts = &file->contents->facts;
    table *data = &file->data;
    table_format format = file->run->format;
    format.ragged = facts->request.by_rows;
    *data = table_begin(text, format);
    drop_inherited(facts, data);
    if (data->cells.row_count == 0) {
        add_empty_problem(file);
        return;
    }
    file->roles = name_roles(data, &facts->request);
    draft rows = draft_begin(data, &facts->request, &file->roles);
    while (table_next(data, text))
        draft_add(&rows);
    const size_t row_count = data->rows_above + data->row_count;
    if (row_count == 0) {
        add_empty_problem(file);
    } else {
        settle_columns(file);
        facts->empty_lines += (size_t)(data->last_line - data->first_line + 1) - row_count;
        add_draft(file, &rows);
    }
    draft_free(&rows);
}

static void draft_batch(intake *file, array_source *array, draft *rows) {
    const segment whole = new_segment(file, array);
    for (size_t problem = 0; problem < array->problem_count; problem++) {
        int64_t ends[2];
        char number[NUMBER_TEXT_SIZE];
        segment_offsets(&whole, problem, 1, ends);
        number_format((double)(whole.first_number + problem), number);
        draft_open_problem(rows, array->read_id ? array->read_id(array, problem) : number);
        table_load_rows(&file->data, array, (size_t)ends[0], (size_t)(ends[1] - ends[0]));
        draft_add(rows);
    }
}

/* Keys and labels can move rows, so an array with either goes the way of a table. */
static void gather_array(intake *file, array_source *array) {
    draft rows = draft_begin(&file->data, &file->contents->facts.request, &file->roles);
    const size_t most = BLOCK_CELLS / array->column_count + 1;
    if (array->rank == 3)
        draft_batch(file, array, &rows);
    for (size_t done = 0; array->rank < 3 && done < array->row_count; done += most) {
        table_load_rows(&file->data, array, done,
                        array->row_count - done < most ? array->row_count - done : most);
        draft_add(&rows);
    }
    add_draft(file, &rows);
    draft_free(&rows);
    array->close(array);
}

static void leave_in_place(const intake *file, array_source *array) {
    segment added = new_segment(file, array);
    added.by_rows = file->contents->facts.request.by_rows;
    added.count = added.by_rows ? array->row_count : array->problem_count;
    added.picks = picked_columns(&file->roles);
    bool takes_all = added.picks.count == 0 || added.picks.count == array->column_count;
    for (size_t i = 0; i < added.picks.count; i++)
        takes_all &= added.picks.at[i] == i;
    if (takes_all) {
        free(added.picks.at);
        added.picks = (column_list){NULL, array->column_count};
    }
    add_segment(file->contents, added);
    if (!file->is_alone && array->rest)
        array->rest(array);
}

static void require_suitable_array(const intake *file, array_source *array) {
    column_request *request = &file->contents->facts.request;
    const bool is_first = file->contents->facts.problem_count == 0;
    if (is_first && request->inherits_rows && array->rank != 2)
        *request = (column_request){0};
    if (is_first && request->inherits_keys && array->rank == 3)
        request->keys.count = 0;
    if (array->rank == 3 && (request->by_rows || request->keys.count))
        fail(EXIT_USAGE, "%s is a 3-D array, which is already a batch; leave out %s", array->name,
             request->by_rows ? "--rows" : "--by");
    if (array->rank == 1 && request->by_rows)
        fail(EXIT_USAGE, "%s is a 1-D array, which is one problem; leave out --rows", array->name);
    if (type_is_complex(array->type) && !file->run->format.reads_complex)
        fail(EXIT_USAGE, "%s is complex, but %s takes only real values", array->name,
             file->run->given.model);
    if (array->read_offsets)
        require_rising_offsets(array);
}

static void take_in_array(intake *file, array_source *array) {
    input_facts *facts = &file->contents->facts;
    const column_request *request = &facts->request;
    require_suitable_array(file, array);
    if (array->row_count == 0 || array->column_count == 0) {
        add_empty_problem(file);
        array->close(array);
        return;
    }
    /* Such rows may be longer than a table's. */
    if (request->by_rows && !request->values.count && !request->keys.count &&
        !array->spare_columns) {
        agree_with_earlier(file, type_is_complex(array->type));
        leave_in_place(file, array);
        return;
    }
    file->data = table_of_array(array);
    drop_inherited(facts, &file->data);
    file->roles = name_roles(&file->data, request);
    settle_columns(file);
    bool moves_rows = array->rank < 3 && file->roles.keys.count;
    for (size_t i = 0; i < request->input_count; i++)
        moves_rows |= request->inputs[i].info->is_label;
    if (moves_rows)
        gather_array(file, array);
    else
        leave_in_place(file, array);
}

static bool is_json(const source *bytes) {
    const size_t mark = source_mark_bytes(bytes);
    const char *text = bytes->bytes + mark;
    return bytes->size > mark + 2 && (memcmp(text, "{\"", 2) == 0 || memcmp(text, "[{", 2) == 0);
}

static void take_in_bytes(intake *file, const char *path) {
    spool *copies = &file->contents->copies;
    source bytes = source_begin(path);
    file->name = bytes.name;
    if (source_is_array(&bytes))
        take_in_array(file, npy_source_open(&bytes, copies));
    else if (is_matrix_market(&bytes))
        take_in_array(file, market_source_open(&bytes, copies));
    else if (is_json(&bytes))
        fail(EXIT_USAGE, "%s is JSON, which emfit does not read as data; save it as CSV",
             bytes.name);
    else
        take_in_text(file, &bytes);
    source_close(&bytes);
}

void take_in_file(catalogue *contents, const invocation *run, const char *path, bool is_alone) {
    intake file = {contents, run, path, .is_alone = is_alone};
    if (names_hdf5(path))
        take_in_array(&file, hdf5_open(path));
    else
        take_in_bytes(&file, path);
    roles_free(&file.roles);
    table_free(&file.data);
}
