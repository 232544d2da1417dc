#include "host/analysis/matching.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool emfit_same_block(const resolved_plan *fit, const resolved_plan *truth, int block) {
    return block < truth->block_count && truth->start[block] &&
           fit->shape.components == truth->shape.components &&
           fit->shape.group == truth->shape.group &&
           strcmp(fit->blocks[block].name, truth->blocks[block].name) == 0 &&
           block_size(&fit->blocks[block].shape) == block_size(&truth->blocks[block].shape);
}

static void measure_features(const label_matcher *matcher, int block) {
    const block_description *spread = &matcher->fit->blocks[block];
    const int *length = spread->shape.length;
    for (int feature = 0; feature < length[1]; feature++) {
        double sum = 0;
        for (int k = 0; k < length[0]; k++)
            sum += matcher->truths[block][(k * length[1] + feature) * length[2] +
                                          (spread->symmetric ? feature : 0)];
        matcher->precisions[feature] = 1 / sum;
    }
}

void emfit_matcher_aim(label_matcher *matcher, const double *const *truths, int64_t rows) {
    const resolved_plan *fit = matcher->fit;
    for (int block = 0; block < fit->block_count; block++) {
        matcher->truths[block] = truths[block];
        matcher->periods[block] =
            matcher->model->period ? matcher->model->period(fit->shape, rows, block) : 0;
        if (truths[block] && fit->blocks[block].squared && fit->blocks[block].shape.length[1] > 1)
            measure_features(matcher, block);
    }
}

bool emfit_matcher_begin(label_matcher *matcher, const emfit_plan *plan) {
    const resolved_plan *fit = &plan->resolved, *truth = plan->truth ? &plan->truth->resolved : fit;
    const size_t count = fit->shape.components, groups = count_groups(fit->shape),
                 group = fit->shape.group;
    *matcher = (label_matcher){
        .model = plan->model,
        .fit = fit,
        .precisions = calloc(fit->shape.features, sizeof(double)),
        /* Held parameters have named the components. */
        .matches = !emfit_holds_labels(plan) && count > 1 &&
                   fit->shape.components == truth->shape.components &&
                   fit->shape.group == truth->shape.group,
        .source = calloc(count + groups, sizeof(int)),
        .costs = calloc(groups * groups + group * group, sizeof(double)),
        .prices = calloc(3 * (count + 1), sizeof(double)),
        .links = calloc(3 * (count + 1), sizeof(int)),
    };
    for (int k = 0; matcher->source && k < fit->shape.components; k++)
        matcher->source[k] = k;
    if (!matcher->precisions || !matcher->source || !matcher->costs || !matcher->prices ||
        !matcher->links)
        return false;
    for (int feature = 0; feature < fit->shape.features; feature++)
        matcher->precisions[feature] = 1;
    const double *truths[MAX_BLOCKS] = {0};
    for (int block = 0; plan->truth && block < fit->block_count; block++)
        truths[block] = emfit_same_block(fit, truth, block) ? truth->start[block] : NULL;
    emfit_matcher_aim(matcher, truths, truth->rows);
    return true;
}

void emfit_matcher_free(label_matcher *matcher) {
    free(matcher->precisions);
    free(matcher->source);
    free(matcher->costs);
    free(matcher->prices);
    free(matcher->links);
}

double emfit_unwrapped(const label_matcher *matcher, int block, double value, double truth) {
    const double period = matcher->periods[block];
    return period > 0 && !isnan(truth) ? value - period * round((value - truth) / period) : value;
}

/* The Hungarian method's state. Column `size` stands for the row that is being placed. */
typedef struct {
    const double *costs;
    int size;
    double *row_price, *column_price, *slack;
    int *row_of, *came_from, *visited;
} assignment;

/* Visits `column`, and moves the prices until another column is tight. Returns that one. */
static int tighten(const assignment *a, int column) {
    const int row = a->row_of[column];
    int nearest = -1;
    a->visited[column] = true;
    for (int j = 0; j < a->size; j++) {
        if (a->visited[j])
            continue;
        const double reduced = a->costs[row * a->size + j] - a->row_price[row] - a->column_price[j];
        if (column == a->size || reduced < a->slack[j]) {
            a->slack[j] = reduced;
            a->came_from[j] = column;
        }
        nearest = nearest < 0 || a->slack[j] < a->slack[nearest] ? j : nearest;
    }
    const double step = a->slack[nearest];
    for (int j = 0; j <= a->size; j++) {
        if (a->visited[j]) {
            a->row_price[a->row_of[j]] += step;
            a->column_price[j] -= step;
        } else {
            a->slack[j] -= step;
        }
    }
    return nearest;
}

/* Gives each row a column of its own, at the least total cost, which it returns. */
static double assign(const label_matcher *matcher, const double *costs, int size, int *column_of) {
    const int length = size + 1;
    const assignment a = {costs,
                          size,
                          matcher->prices,
                          matcher->prices + length,
                          matcher->prices + 2 * length,
                          matcher->links,
                          matcher->links + length,
                          matcher->links + 2 * length};
    for (int j = 0; j < length; j++) {
        a.row_price[j] = a.column_price[j] = 0;
        a.row_of[j] = -1;
    }
    for (int row = 0; row < size; row++) {
        memset(a.visited, 0, length * sizeof *a.visited);
        int column = size;
        a.row_of[column] = row;
        while (a.row_of[column] >= 0)
            column = tighten(&a, column);
        for (; column != size; column = a.came_from[column])
            a.row_of[column] = a.row_of[a.came_from[column]];
    }
    double total = 0;
    for (int j = 0; j < size; j++) {
        column_of[a.row_of[j]] = j;
        total += costs[a.row_of[j] * size + j];
    }
    return total;
}

static double component_distance(const label_matcher *matcher, const double *const *blocks,
                                 int true_k, int k) {
    double sum = 0;
    for (int index = 0; index < matcher->fit->block_count; index++) {
        const block_description *block = &matcher->fit->blocks[index];
        if (!(block->tells_apart || block->squared) || !matcher->truths[index])
            continue;
        const int *length = block->shape.length, each = length[1] * length[2];
        for (int i = 0; i < each; i += block->symmetric ? length[2] + 1 : 1) {
            const double truth = matcher->truths[index][true_k * each + i],
                         own = emfit_unwrapped(matcher, index, blocks[index][k * each + i], truth);
            const double gap = block->squared ? sqrt(own) - sqrt(truth) : own - truth;
            sum += gap * gap * matcher->precisions[i / length[2]];
        }
    }
    return sum;
}

/* Matches the members of one of the truth's groups to those of one of the fit's. */
static double match_members(const label_matcher *matcher, const double *const *blocks,
                            int true_group, int own_group) {
    const int size = matcher->fit->shape.group, groups = count_groups(matcher->fit->shape);
    double *costs = matcher->costs + groups * groups;
    int *source = matcher->source + true_group * size;
    for (int i = 0; i < size * size; i++)
        costs[i] = component_distance(matcher, blocks, true_group * size + i / size,
                                      own_group * size + i % size);
    source[0] = 0;
    const double total = size > 1 ? assign(matcher, costs, size, source) : costs[0];
    for (int member = 0; member < size; member++)
        source[member] += own_group * size;
    return total;
}

void emfit_match_labels(label_matcher *matcher, const double *const *blocks) {
    if (!matcher->matches)
        return;
    const int groups = count_groups(matcher->fit->shape);
    int *partner = matcher->source + matcher->fit->shape.components;
    for (int i = 0; i < groups * groups; i++)
        matcher->costs[i] = match_members(matcher, blocks, i / groups, i % groups);
    assign(matcher, matcher->costs, groups, partner);
    for (int group = 0; group < groups; group++)
        match_members(matcher, blocks, group, partner[group]);
}

double emfit_matched_value(const label_matcher *matcher, const double *const *blocks, int block,
                           block_index index) {
    const block_shape *shape = &matcher->fit->blocks[block].shape;
    const int group = matcher->fit->shape.group, *source = matcher->source;
    if (shape->component_axes & 1)
        index.i = shape->group > 1 ? source[index.i] : source[index.i * group] / group;
    if (shape->component_axes & 2)
        index.j = source[index.j * group] / group;
    return blocks[block][(index.i * shape->length[1] + index.j) * shape->length[2] + index.l];
}
