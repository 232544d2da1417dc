#include "reader.h"

#include "array.h"
#include "catalogue.h"

#include <stdlib.h>

struct reader {
    catalogue contents;
    size_t next;
    array_source *awake; /* the one that may hold a descriptor */
};

column_request given_request(const invocation *run) {
    const arguments *given = &run->given;
    column_request request = {split_names(given->own[OPTION_COLUMNS]),
                              split_names(given->own[OPTION_BY]),
                              .inputs = lasting_zeros(count_options(), sizeof(row_input)),
                              .by_rows = given->own[OPTION_ROWS] != NULL};
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(given->model, i)); i++) {
        const char *value = given_setting(given, info->name);
        if (!value || invocation_array(run, info->name))
            continue;
        if (request.by_rows)
            fail(EXIT_USAGE, "%s needs a row per observation, so it cannot go with --rows",
                 option_spelling(info->name));
        request.inputs[request.input_count++] = (row_input){
            info, takes_several_columns(info) ? split_names(value) : one_name(value), false};
    }
    return request;
}

reader *reader_open(const invocation *run, column_request request) {
    reader *input = allocate_zeros(1, sizeof *input);
    catalogue_read(&input->contents, run, request);
    return input;
}

void reader_close(reader *input) {
    catalogue_free(&input->contents);
    free(input);
}

const input_facts *reader_facts(const reader *input) {
    return &input->contents.facts;
}

void reader_seek(reader *input, size_t problem) {
    input->next = problem;
}

static int compare_to_segment(const void *key, const void *item) {
    const size_t problem = *(const size_t *)key;
    const segment *part = item;
    return problem < part->first ? -1 : problem >= part->first + part->count;
}

/* The segment that holds the problem, which is about to be read. */
static const segment *turn_to(reader *input, size_t problem) {
    const segment *part = bsearch(&problem, input->contents.segments, input->contents.segment_count,
                                  sizeof *part, compare_to_segment);
    if (input->awake && input->awake != part->array && input->awake->rest)
        input->awake->rest(input->awake);
    input->awake = part->array;
    return part;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

typedef struct {
    size_t problems, rows;
    bool has_places;
} extent;

/* Of the chunk that comes next. */
static extent measure(reader *input, chunk_limits most) {
    extent taken = {0};
    while (input->next + taken.problems < input->contents.facts.problem_count) {
        const segment *part = turn_to(input, input->next + taken.problems);
        const size_t first = input->next + taken.problems - part->first;
        const size_t count = least(part->count - first, OFFSET_BLOCK);
        int64_t offsets[OFFSET_BLOCK + 1];
        segment_offsets(part, first, count, offsets);
        for (size_t i = 0; i < count; i++) {
            const size_t rows = taken.rows + (size_t)(offsets[i + 1] - offsets[i]);
            const bool may_end = taken.problems > 0 && !(part->is_indivisible && first + i > 0);
            if (may_end && (taken.problems >= most.problems || rows > most.rows))
                return taken;
            taken = (extent){taken.problems + 1, rows, taken.has_places || part->places};
        }
    }
    return taken;
}

static void *room_for(size_t count, size_t size) {
    size_t capacity = 0;
    return reserve(NULL, &capacity, count, size);
}

static chunk empty_chunk(const reader *input, extent size) {
    const catalogue *contents = &input->contents;
    const input_facts *facts = &contents->facts;
    chunk problems = {facts, input->next, .offsets = room_for(size.problems + 1, sizeof(int64_t)),
                      .values = room_for(size.rows * facts->feature_count, type_bytes(facts->type)),
                      .inputs = room_for(facts->request.input_count, sizeof(double *))};
    for (size_t i = 0; i < facts->request.input_count; i++)
        problems.inputs[i] =
            room_for(size.rows * facts->request.inputs[i].columns.count, sizeof(double));
    if (!segment_is_numbered(contents->segments))
        problems.id_starts = room_for(size.problems, sizeof(size_t));
    if (size.has_places)
        problems.places = room_for(size.rows, sizeof(row_place));
    return problems;
}

bool reader_next(reader *input, chunk_limits most, chunk *problems) {
    const extent size = measure(input, most);
    if (size.problems == 0)
        return false;
    growing_chunk next = {.problems = empty_chunk(input, size)};
    while (next.problems.count < size.problems) {
        const segment *part = turn_to(input, input->next);
        const size_t first = input->next - part->first;
        const size_t count = least(part->count - first, size.problems - next.problems.count);
        segment_append(part, first, count, &next);
        input->next += count;
    }
    *problems = next.problems;
    return true;
}
