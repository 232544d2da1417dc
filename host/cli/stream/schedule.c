#include "schedule.h"

#include "array.h"
#include "portion.h"
#include "ranks/letters.h"

#include <string.h>

/* Problems that share a matrix are fitted in panels of up to this many, which begin at its
 * multiples. A part of a panel costs as much as a whole one. */
enum { PANEL_WIDTH = 96, TYPICAL_TRACE_ROWS = 1000, GPUS_IN_A_NODE = 4 };
#define MIB ((size_t)1 << 20)

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static bool may_use_panels(const char *model) {
    const emfit_input_info *input = NULL;
    for (int i = 0; (input = emfit_input_at(model, i)); i++)
        if (input->kind != EMFIT_INPUT_ROW)
            return true;
    return false;
}

/* SIZE_MAX for "auto". */
static size_t count_option(const invocation *run, const char *name) {
    double count = 0;
    return number_parse(emfit_plan_get(run->plan, name), &count) ? (size_t)count : SIZE_MAX;
}

static size_t problem_bytes(const fit_job *job, const result_form *form, size_t rows) {
    const invocation *run = job->run;
    const size_t trace_rows = smaller(count_option(run, "max_iter"), TYPICAL_TRACE_ROWS) + 1;
    size_t numbers = start_stride(&job->starts) + trace_rows * form->trace_width;
    for (int i = 0; i < form->field_count; i++)
        numbers += 2 * form->fields[i].size; /* where they are fitted, and in a record */
    for (size_t i = 0; i < run->array_count; i++)
        numbers += is_per_problem(&run->arrays[i]) ? array_count(&run->arrays[i].view, 1) : 0;
    return rows * portion_row_bytes(job->facts) + numbers * sizeof(double);
}

/* Threads idle at the end of a chunk while its slowest problems finish, so each should have many.
 */
static size_t cpu_chunk(size_t bytes, size_t threads, size_t at_once) {
    const size_t usual = threads * smaller(8192, 8 * MIB / bytes);
    const size_t efficient = larger(64 * threads, 4 * at_once);
    const size_t affordable = smaller(threads * 64 * MIB, 1024 * MIB) / bytes;
    return larger(larger(usual, threads), smaller(efficient, affordable));
}

chunk_sizes size_chunks(const fit_job *job, const result_form *form, const char *device,
                        int threads) {
    const input_facts *facts = job->facts;
    const size_t rows = facts->row_count / facts->problem_count + 1;
    const size_t bytes = problem_bytes(job, form, rows);
    const size_t gpus =
        strcmp(device, "cuda:all") == 0 ? GPUS_IN_A_NODE : strncmp(device, "cuda", 4) == 0;
    const size_t at_once =
        gpus ? 2048 * gpus
             : (size_t)threads * (may_use_panels(job->run->given.model) ? PANEL_WIDTH : 1);
    size_t most = gpus ? gpus * smaller(1 << 18, 256 * MIB / bytes)
                       : cpu_chunk(bytes, (size_t)threads, at_once);
    most = most > at_once ? most - most % at_once : larger(most, 1);
    most = smaller(most, count_option(job->run, "chunk"));
    return (chunk_sizes){smaller(at_once, most), {most, 2 * most * rows}};
}

static size_t share_size(size_t size) {
    return (size_t)share_number((int64_t)size);
}

schedule schedule_share(span_list unfitted, chunk_sizes sizes, int64_t first_index) {
    schedule plan = {.waiting = unfitted, .first_index = first_index};
    plan.waiting.count = share_size(unfitted.count);
    if (!is_first_rank())
        plan.waiting.items = lasting_zeros(plan.waiting.count, sizeof(problem_span));
    for (size_t i = 0; i < plan.waiting.count; i++) {
        problem_span *span = &plan.waiting.items[i];
        span->first = share_size(span->first);
        span->count = share_size(span->count);
        plan.problems_left += span->count;
    }
    const size_t eighth = plan.problems_left / (8 * (size_t)this_rank()->count);
    plan.most = share_size(sizes.most.problems);
    plan.least = larger(1, smaller(4 * share_size(sizes.at_once), eighth));
    return plan;
}

/* Among several ranks the units shrink towards the end, so that all finish together. */
static size_t next_size(const schedule *plan) {
    const size_t ranks = (size_t)this_rank()->count;
    return ranks == 1 ? plan->most
                      : smaller(plan->most, larger(plan->least, plan->problems_left / (4 * ranks)));
}

static problem_span cut_next(schedule *plan) {
    if (plan->next_span == plan->waiting.count)
        return (problem_span){0};
    problem_span *rest = &plan->waiting.items[plan->next_span];
    problem_span unit = {rest->first, smaller(next_size(plan), rest->count)};
    if (unit.count >= PANEL_WIDTH && unit.count < rest->count)
        unit.count -= ((size_t)plan->first_index + unit.first + unit.count) % PANEL_WIDTH;
    rest->first += unit.count;
    rest->count -= unit.count;
    plan->next_span += rest->count == 0;
    plan->problems_left -= unit.count;
    return unit;
}

problem_span schedule_unit(schedule *plan, int64_t unit) {
    problem_span span = {0};
    for (; plan->next_unit <= unit; plan->next_unit++)
        span = cut_next(plan);
    return span;
}
