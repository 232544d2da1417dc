#include "batch.h"

#include "array.h"

#include <stdlib.h>

batch batch_read(const invocation *run, column_request request) {
    reader *input = reader_open(run, request);
    const input_facts *facts = reader_facts(input);
    batch problems = {facts->request,
                      facts->problem_count,
                      facts->first_index,
                      facts->common_rows,
                      facts->is_complex,
                      .input = input,
                      .features = facts->features,
                      facts->feature_count,
                      facts->columns,
                      facts->keys,
                      facts->left_out,
                      facts->not_found,
                      facts->skipped,
                      facts->empty_lines,
                      facts->first_missing};
    const chunk *all = &problems.all;
    reader_next(input, (chunk_limits){SIZE_MAX, SIZE_MAX}, &problems.all);
    problems.offsets = all->offsets;
    problems.ids = lasting_zeros(all->count, sizeof(char *));
    for (size_t i = 0; i < all->count; i++) {
        char room[NUMBER_TEXT_SIZE];
        problems.ids[i] = lasting_copy(chunk_id(all, i, room));
    }
    const size_t parts = 1 + facts->is_complex;
    const size_t shown =
        run->given.own[OPTION_WITH_DATA] ? all->row_count * facts->feature_count : 0;
    const emfit_array values = emfit_dense_1d(all->values, facts->type, 0);
    problems.values = lasting_zeros(shown * parts, sizeof(double));
    for (size_t i = 0; i < shown * parts; i++)
        problems.values[i] = array_element(&values, (int64_t)(i / parts), (int)(i % parts));
    problems.places = all->places;
    problems.inputs = lasting_zeros(request.input_count, sizeof(gathered_input));
    for (size_t i = 0; i < facts->request.input_count; i++)
        problems.inputs[i] = (gathered_input){all->inputs[i], .columns = facts->input_columns[i]};
    return problems;
}

void batch_name_array_columns(batch *problems) {
    (void)problems;
}

void batch_free(batch *problems) {
    chunk_free(&problems->all);
    reader_close(problems->input);
}

size_t batch_rows(const batch *problems, size_t problem) {
    return chunk_rows(&problems->all, problem);
}

const char *batch_id(const batch *problems, size_t problem, char room[NUMBER_TEXT_SIZE]) {
    return chunk_id(&problems->all, problem, room);
}

emfit_error batch_bind(const batch *problems, emfit_plan *plan, size_t first, size_t count) {
    return chunk_bind(&problems->all, plan, first, count);
}
