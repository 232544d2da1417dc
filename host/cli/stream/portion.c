#include "portion.h"

#include "array.h"
#include "resume/fingerprint.h"

#include <stdlib.h>
#include <string.h>

bool portion_read(const fit_job *job, chunk_limits most, portion *problems) {
    *problems = (portion){.unit = -1};
    if (!reader_next(job->input, most, &problems->data))
        return false;
    problems->starts = read_starts(&job->starts, problems->data.first, problems->data.count);
    problems->array_count = job->run->array_count;
    problems->arrays = allocate_zeros(problems->array_count, sizeof *problems->arrays);
    for (size_t i = 0; i < problems->array_count; i++)
        if (is_per_problem(&job->run->arrays[i]))
            problems->arrays[i] =
                model_array_part(&job->run->arrays[i], problems->data.first, problems->data.count);
    return true;
}

void portion_free(portion *problems) {
    chunk_free(&problems->data);
    free(problems->starts);
    for (size_t i = 0; i < problems->array_count; i++)
        free(problems->arrays[i].data);
    free(problems->arrays);
    free(problems->hashes);
}

static size_t value_bytes(const input_facts *facts) {
    return facts->feature_count * array_element_bytes(&(emfit_array){.type = (int32_t)facts->type});
}

static size_t input_bytes(const input_facts *facts, size_t input) {
    return facts->request.inputs[input].columns.count * sizeof(double);
}

size_t portion_row_bytes(const input_facts *facts) {
    size_t bytes = value_bytes(facts);
    for (size_t i = 0; i < facts->request.input_count; i++)
        bytes += input_bytes(facts, i);
    return bytes;
}

static void bind_starts(const fit_job *job, const portion *problems, size_t first, size_t count) {
    for (size_t i = 0; job->starts.width && i < job->parameters.block_count; i++) {
        const start_block *block = &job->starts.blocks[i];
        if (!block->input)
            continue;
        emfit_array rows = job->parameters.blocks[i].whole;
        rows.data = problems->starts + block->offset;
        rows.strides[0] = (int64_t)start_stride(&job->starts);
        rows = array_slice(rows, first, count);
        check(job->run, emfit_plan_input(job->run->plan, block->input, &rows));
    }
}

void portion_bind(const fit_job *job, const portion *problems, size_t first, size_t count) {
    const invocation *run = job->run;
    check(run, chunk_bind(&problems->data, run->plan, first, count));
    for (size_t i = 0; i < problems->array_count; i++) {
        if (!problems->arrays[i].data)
            continue;
        const emfit_array part = array_slice(problems->arrays[i], first, count);
        check(run, emfit_plan_input(run->plan, run->arrays[i].info->name, &part));
    }
    bind_starts(job, problems, first, count);
}

static uint64_t hash_rows(const chunk *data, size_t problem, const void *rows, size_t row_bytes,
                          uint64_t seed) {
    return hash_bytes((const char *)rows + (size_t)data->offsets[problem] * row_bytes,
                      chunk_rows(data, problem) * row_bytes, seed);
}

/* Checkpoints store these, so they must never change. */
static uint64_t hash_problem(const fit_job *job, const portion *problems, size_t problem) {
    const chunk *data = &problems->data;
    const size_t position = data->first + problem;
    uint64_t hash = hash_rows(data, problem, data->values, value_bytes(job->facts), position);
    for (size_t i = 0; i < job->facts->request.input_count; i++)
        hash = hash_rows(data, problem, data->inputs[i], input_bytes(job->facts, i), hash);
    if (data->id_starts) {
        const char *id = data->id_text + data->id_starts[problem];
        hash = hash_bytes(id, strlen(id), hash);
    }
    if (problems->starts)
        hash = hash_bytes(problems->starts + problem * start_stride(&job->starts),
                          job->starts.width * sizeof(double), hash);
    for (size_t i = 0; i < problems->array_count; i++) {
        const emfit_array *array = &problems->arrays[i];
        if (array->data)
            hash = hash_bytes(array_slice(*array, problem, 1).data,
                              array_count(array, 1) * array_element_bytes(array), hash);
    }
    return hash;
}

void portion_hash(const fit_job *job, portion *problems) {
    problems->hashes = allocate_zeros(problems->data.count, sizeof *problems->hashes);
    for (size_t problem = 0; problem < problems->data.count; problem++)
        problems->hashes[problem] = hash_problem(job, problems, problem);
}

uint64_t portion_fingerprint(const portion *problems, size_t first, size_t count) {
    uint64_t sum = 0;
    for (size_t problem = first; problems->hashes && problem < first + count; problem++)
        sum += problems->hashes[problem];
    return sum;
}
