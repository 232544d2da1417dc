#include "host/analysis/sweep.h"

#include <stdlib.h>
#include <string.h>

static emfit_error find_option(emfit_plan *plan, const option_sweep *sweep, text_span name,
                               option_id *found) {
    suggestion best = emfit_suggestion_for(name);
    for (option_id option = 0; option < OPTION_COUNT; option++) {
        if (!emfit_option_applies(plan->model, option))
            continue;
        emfit_consider(&best, emfit_span(emfit_options[option].name));
        if (!emfit_span_is(name, emfit_options[option].name))
            continue;
        *found = option;
        if (option == OPTION_SWEEP || emfit_sweep_value(sweep, 0, option))
            return REFUSE(plan->context, "option sweep: %s is swept twice",
                          emfit_options[option].name);
        return EMFIT_OK;
    }
    return REFUSE(plan->context, "option sweep: %s has no option '%.*s'%s", plan->model->info.name,
                  name.length, name.start, best.advice);
}

static emfit_error read_values(emfit_plan *plan, const char *list, sweep_axis *axis) {
    const bool has_commas =
        axis->option == OPTION_START || axis->option == OPTION_FIX || axis->option == OPTION_TRUTH;
    axis->values = calloc(strnlen(list, MOST_POINTS) + 1, sizeof *axis->values);
    if (!axis->values)
        return emfit_out_of_memory(plan->context);
    /* One value too many is enough to refuse the sweep. */
    for (text_span value;
         axis->count <= MOST_POINTS && emfit_next_item(&list, has_commas ? '|' : ',', &value);
         axis->count++) {
        axis->values[axis->count] = strndup(value.start, value.length);
        if (!axis->values[axis->count])
            return emfit_out_of_memory(plan->context);
    }
    if (axis->count == 0)
        return REFUSE(plan->context, "option sweep: %s has no values",
                      emfit_options[axis->option].name);
    return EMFIT_OK;
}

static emfit_error read_axis(emfit_plan *plan, const char *text, option_sweep *sweep) {
    const char *list = text;
    text_span name = {0};
    if (!strchr(text, '=') || !emfit_next_item(&list, '=', &name))
        return REFUSE(plan->context, "option sweep: expected name=value,value at '%.40s'", text);
    option_id option;
    RETURN_IF_ERROR(find_option(plan, sweep, name, &option));
    sweep_axis *axis = &sweep->axes[sweep->axis_count++];
    *axis = (sweep_axis){.option = option, .stride = 1};
    RETURN_IF_ERROR(read_values(plan, list, axis));
    if (axis->count > MOST_POINTS / sweep->points)
        return REFUSE(plan->context, "option sweep: it has more than the limit of %d points",
                      MOST_POINTS);
    sweep->points *= axis->count;
    for (sweep_axis *slower = sweep->axes; slower < axis; slower++)
        slower->stride *= axis->count;
    return EMFIT_OK;
}

emfit_error emfit_sweep_read(emfit_plan *plan, option_sweep *sweep) {
    *sweep = (option_sweep){.points = 1};
    const char *rest = emfit_option_text(&plan->options, OPTION_SWEEP);
    for (text_span item; emfit_next_item(&rest, ';', &item);) {
        char *text = strndup(item.start, item.length);
        const emfit_error error =
            text ? read_axis(plan, text, sweep) : emfit_out_of_memory(plan->context);
        free(text);
        RETURN_IF_ERROR(error);
    }
    return EMFIT_OK;
}

void emfit_sweep_free(option_sweep *sweep) {
    for (sweep_axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++) {
        for (int i = 0; i < axis->count; i++)
            free(axis->values[i]);
        free(axis->values);
    }
}

/* These three options share their names with columns of results. */
const char *emfit_sweep_column(const sweep_axis *axis) {
    switch (axis->option) {
    case OPTION_MAX_ITER:
        return "swept_max_iter";
    case OPTION_REPLICATES:
        return "swept_replicates";
    case OPTION_REACH:
        return "swept_reach";
    default:
        return emfit_options[axis->option].name;
    }
}

static int place_on(const sweep_axis *axis, int point) {
    return point / axis->stride % axis->count;
}

const char *emfit_sweep_value(const option_sweep *sweep, int point, option_id option) {
    for (const sweep_axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++) {
        if (axis->option == option)
            return axis->values[place_on(axis, point)];
    }
    return NULL;
}

int emfit_sweep_first_alike(const option_sweep *sweep, int point, bool (*ignores)(option_id)) {
    int first = 0;
    for (const sweep_axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++)
        first += ignores(axis->option) ? 0 : place_on(axis, point) * axis->stride;
    return first;
}
