/* Reads the option `start`: "name=v,v name=v". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/plan.h"

static const char *const blanks = " \t\r\n";

/* One "name=v,v" of the text. */
typedef struct {
    int block, count;
    const char *values;
} start_entry;

static const char *skip_blanks(const char *text) {
    return text + strspn(text, blanks);
}

/* A truth is read as a start too. */
static const char *option_name(const emfit_plan *plan) {
    return plan->assumed_features ? "truth" : "start";
}

/* Reads "normal(0, 1)" and the like. Returns its end, or NULL. */
static const char *read_distribution(const char *text, start_value *value) {
    const text_span name = {text, (int)strcspn(text, "(")};
    const int kind = 1 + emfit_word_index("normal|halfnormal|uniform", name);
    if (kind == START_NUMBER || !text[name.length])
        return NULL;
    value->kind = kind;
    text = emfit_read_number(text + name.length + 1, &value->first);
    if (text && kind != START_HALFNORMAL) {
        text = skip_blanks(text);
        text = *text == ',' ? emfit_read_number(text + 1, &value->second) : NULL;
    }
    const double width = kind == START_HALFNORMAL ? value->first
                         : kind == START_NORMAL   ? value->second
                                                  : value->second - value->first;
    return text && width >= 0 && *skip_blanks(text) == ')' ? skip_blanks(text) + 1 : NULL;
}

/* Reads the value at *text and moves to the next of its list; `*more` says whether there is one. */
static bool take_value(const char **text, start_value *value, bool *more) {
    *value = (start_value){0};
    const char *end = emfit_read_number(*text, &value->first);
    end = end ? end : read_distribution(*text, value);
    if (!end || (*end && *end != ',' && !strchr(blanks, *end)))
        return false;
    end = skip_blanks(end);
    *more = *end == ',';
    *text = skip_blanks(end + *more);
    return true;
}

static emfit_error refuse_block(emfit_plan *plan, text_span name) {
    const resolved_plan *resolved = &plan->resolved;
    suggestion best = emfit_suggestion_for(name);
    char names[MAX_BLOCKS * (LONGEST_ARRAY_NAME + 2)] = "", *end = names;
    for (int block = 0; block < resolved->block_count && !resolved->blocks[block].derived;
         block++) {
        emfit_consider(&best, emfit_span(resolved->blocks[block].name));
        end = stpcpy(stpcpy(end, block ? ", " : ""), resolved->blocks[block].name);
    }
    return REFUSE(plan->context, "option %s: '%.*s' is not one of %s%s", option_name(plan),
                  name.length, name.start, names, best.advice);
}

static emfit_error take_entry(emfit_plan *plan, const char **text, start_entry *entry) {
    const text_span name = {*text, (int)strcspn(*text, "= \t\r\n")};
    const char *rest = skip_blanks(name.start + name.length);
    if (*rest != '=')
        return REFUSE(plan->context, "option %s: expected name=value,value at '%.40s'",
                      option_name(plan), *text);
    *entry = (start_entry){emfit_block_find(&plan->resolved, name), 0, skip_blanks(rest + 1)};
    if (entry->block < 0 || plan->resolved.blocks[entry->block].derived)
        return refuse_block(plan, name);
    *text = entry->values;
    for (bool more = true; more; entry->count++) {
        start_value value;
        if (!take_value(text, &value, &more))
            return REFUSE(plan->context, "option %s: %.*s needs a finite number%s at '%.40s'",
                          option_name(plan), name.length, name.start,
                          plan->assumed_features
                              ? ""
                              : ", normal(MEAN,SD), halfnormal(SD) or uniform(LOW,HIGH)",
                          *text);
    }
    return EMFIT_OK;
}

/* "truth" lists nothing: a study takes from the truth whatever a start leaves out. */
static const char *start_text(const emfit_plan *plan) {
    const char *text = skip_blanks(emfit_option_text(&plan->options, OPTION_START));
    const bool has_truth = plan->options.text[OPTION_TRUTH] || plan->model->has_own_truth;
    return has_truth && strcmp(text, "truth") == 0 ? "" : text;
}

emfit_error emfit_start_components(emfit_plan *plan, int *components) {
    *components = 0;
    for (const char *text = start_text(plan); *text;) {
        start_entry entry;
        RETURN_IF_ERROR(take_entry(plan, &text, &entry));
        const block_description *block = &plan->resolved.blocks[entry.block];
        /* A block whose rows also count components, as a transition matrix's do, is square. */
        const int listed = block->shape.component_axes == 3
                               ? (int)lround(sqrt(entry.count))
                               : entry.count / emfit_columns_per_component(block) /
                                     (block->shape.group > 1 ? block->shape.group : 1);
        if (listed > *components && (listed > 1 || block->tells_apart))
            *components = listed;
    }
    return EMFIT_OK;
}

emfit_error emfit_start_count(emfit_plan *plan, int block, int *count) {
    *count = 0;
    for (const char *text = start_text(plan); *text;) {
        start_entry entry;
        RETURN_IF_ERROR(take_entry(plan, &text, &entry));
        *count = entry.block == block ? entry.count : *count;
    }
    return EMFIT_OK;
}

/* Elements that are one parameter, as a tied covariance's are, have one place. */
static int place_in_block(const emfit_plan *plan, int block, block_index index) {
    const model_shape shape = plan->resolved.shape;
    return plan->model->locate(shape, block, index) -
           plan->model->locate(shape, block, (block_index){0});
}

static emfit_error store_entry(emfit_plan *plan, const start_entry *entry) {
    const block_description *block = &plan->resolved.blocks[entry->block];
    const int components = block->shape.length[0], each = emfit_columns_per_component(block);
    if (plan->resolved.start[entry->block])
        return REFUSE(plan->context, "option %s: %s is given twice", option_name(plan),
                      block->name);
    if (entry->count != each && entry->count != components * each &&
        entry->count != block->shape.group * each)
        return REFUSE(
            plan->context, "option %s: %s has %d values; give %d for %d components, or %d for all",
            option_name(plan), block->name, entry->count, components * each, components, each);
    const int size = block_size(&block->shape);
    double *dense = plan->resolved.start[entry->block] = malloc(size * sizeof *dense);
    start_value *values = plan->resolved.random_start[entry->block] = malloc(size * sizeof *values);
    if (!dense || !values)
        return emfit_out_of_memory(plan->context);

    const char *text = entry->values;
    bool random = false;
    for (int i = 0; i < components * each; i++) {
        const block_index index = emfit_column_index(block, i);
        const emfit_column column = emfit_column_place(block, index);
        start_value value;
        bool more = false;
        take_value(&text, &value, &more);
        value.key = place_in_block(plan, entry->block, index);
        values[column.offset] = values[column.mirror] = value;
        dense[column.offset] = dense[column.mirror] = value.first;
        random = random || value.kind != START_NUMBER;
        text = more ? text : entry->values;
    }
    if (!random) {
        free(values);
        plan->resolved.random_start[entry->block] = NULL;
    }
    return EMFIT_OK;
}

emfit_error emfit_start_read(emfit_plan *plan) {
    for (const char *text = start_text(plan); *text;) {
        start_entry entry;
        RETURN_IF_ERROR(take_entry(plan, &text, &entry));
        RETURN_IF_ERROR(store_entry(plan, &entry));
    }
    return EMFIT_OK;
}
