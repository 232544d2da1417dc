#include "host/backends/panels.h"

bool emfit_has_panels(const fit_batch *batch) {
    return batch->panel->loading[0].kind != MOVE_NONE || batch->panel->step[0].kind != MOVE_NONE;
}

bool emfit_has_move(const fit_batch *batch, int kind) {
    bool found = false;
    for (int i = 0; i < MOST_MOVES; i++)
        found =
            found || batch->panel->loading[i].kind == kind || batch->panel->step[i].kind == kind;
    return found;
}

void emfit_size_panels(const fit_batch *batch, tile_format tiles, int widest, size_t bytes,
                       int64_t most_slots, slot_pool *pool) {
    const int narrowest = emfit_has_move(batch, MOVE_ACROSS) ? tiles.group : 1;
    /* The rest of the work differs with what the caller asks for. */
    const size_t own_bytes = (size_t)batch->job.layout.model_size * sizeof(double);
    int width = emfit_has_move(batch, MOVE_PRODUCT) ? widest : tiles.group;
    while (width % (2 * narrowest) == 0 && width * own_bytes > bytes)
        width /= 2;
    const int64_t wanted =
        min_int64(batch->problems, batch->chunk) + batch->job.first_problem % width;
    const int64_t panels = min_int64((wanted + width - 1) / width, most_slots / width);
    pool->width = width;
    pool->slots = (panels > 1 ? (int)panels : 1) * width;
    const int64_t reached = batch->problems + batch->job.first_problem % width;
    pool->most_loaded = (reached + narrowest - 1) / narrowest * narrowest;
    pool->lane_bytes = batch->panel->lane_doubles * sizeof(double);
}

int64_t emfit_panel_origin(const fit_job *job) {
    return -(job->first_problem % job->panel.width);
}

int64_t emfit_open_panels(const fit_batch *batch, fit_job *job, int64_t first, int turns) {
    panel_place *panel = &job->panel;
    panel->loads = batch->panel->loading[0].kind != MOVE_NONE;
    panel->opening = true;
    panel->first = first;
    panel->end = min_int64(job->problems, first + (int64_t)job->slots * (panel->loads ? 1 : turns));
    job->budget = INT64_MAX;
    return panel->end - (first > 0 ? first : 0);
}

int emfit_slots_in_use(const fit_job *job) {
    return (int)min_int64(job->slots, job->panel.end - job->panel.first);
}

gemm_call emfit_gemm_for(const fit_job *job, const panel_move *move, int slot) {
    double *work = job->work + (int64_t)slot * job->layout.work_size;
    /* Read column-major, a row-major matrix is its own transpose. */
    return (gemm_call){.transposes_a = !move->transposed,
                       .m = move->rows,
                       .n = job->panel.width,
                       .k = move->columns,
                       .alpha = move->scale,
                       .beta = move->keep,
                       .a = job->shared[move->part],
                       .b = work + move->from,
                       .c = work + move->to,
                       .lda = move->transposed ? move->rows : move->columns,
                       .ldb = job->layout.work_size,
                       .ldc = job->layout.work_size};
}
