#include "chunk.h"

#include "array.h"
#include "options.h"

#include <stdlib.h>

void chunk_free(chunk *problems) {
    for (size_t i = 0; problems->inputs && i < problems->facts->request.input_count; i++)
        free(problems->inputs[i]);
    free(problems->inputs);
    free(problems->offsets);
    free(problems->values);
    free(problems->id_text);
    free(problems->id_starts);
    free(problems->places);
    *problems = (chunk){0};
}

size_t chunk_rows(const chunk *problems, size_t problem) {
    return (size_t)(problems->offsets[problem + 1] - problems->offsets[problem]);
}

const char *chunk_id(const chunk *problems, size_t problem, char room[NUMBER_TEXT_SIZE]) {
    if (problems->id_starts)
        return problems->id_text + problems->id_starts[problem];
    number_format((double)problems->facts->first_index + (double)(problems->first + problem + 1),
                  room);
    return room;
}

/* Problems x rows x width, or 1 x all the rows x width if the batch is ragged. */
static emfit_array rows_of(const chunk *problems, const void *data, emfit_type type, size_t width,
                           size_t first, size_t count) {
    const int64_t total = (int64_t)problems->count, rows = (int64_t)problems->facts->common_rows;
    if (!rows)
        return emfit_dense_3d(data, type, 1, (int64_t)problems->row_count, (int64_t)width);
    return array_slice(emfit_dense_3d(data, type, total, rows, (int64_t)width), first, count);
}

emfit_error chunk_bind(const chunk *problems, emfit_plan *plan, size_t first, size_t count) {
    const input_facts *facts = problems->facts;
    emfit_array values =
        rows_of(problems, problems->values, facts->type, facts->feature_count, first, count);
    emfit_error error = EMFIT_OK;
    if (!facts->common_rows) {
        const emfit_array offsets =
            emfit_dense_1d(problems->offsets + first, EMFIT_INT64, (int64_t)count + 1);
        error = emfit_plan_input(plan, "offsets", &offsets);
        values = array_without_first_axis(values);
    }
    if (!error)
        error = emfit_plan_input(plan, "values", &values);
    for (size_t i = 0; !error && i < facts->request.input_count; i++) {
        const row_input *input = &facts->request.inputs[i];
        emfit_array array = rows_of(problems, problems->inputs[i], EMFIT_FLOAT64,
                                    input->columns.count, first, count);
        array.rank = takes_several_columns(input->info) ? 3 : 2;
        error = emfit_plan_input(plan, input->info->name, &array);
    }
    return error;
}
