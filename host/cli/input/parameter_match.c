#include "parameter_match.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The 2 of "mean_2", "mean_2_cd4" and "transition_2_1"; 0 for a name of another form. */
static long component_in(const char *name) {
    const char *mark = strchr(name, '_');
    if (!mark || !isdigit((unsigned char)mark[1]))
        return 0;
    char *end = NULL;
    const long component = strtol(mark + 1, &end, 10);
    return *end == '\0' || *end == '_' ? component : 0;
}

/* 0 for a column that is only padding. */
static long component_held(const parameter_file *file, size_t column) {
    return file->is_padding[column] ? 0 : component_in(file->rows.columns.items[column]);
}

void adopt_components(const invocation *run, const parameter_file *file) {
    long most = file->is_choice;
    for (size_t column = 0; column < file->rows.columns.count; column++) {
        const long component = component_held(file, column);
        most = component > most ? component : most;
    }
    if (most == 0 || given_setting(&run->given, "k") || !emfit_plan_get(run->plan, "k"))
        return;
    const long fewest =
        file->is_choice ? (long)fmin(fmax(file->fewest_chosen, 1), (double)most) : most;
    invocation_set(run, "k",
                   fewest < most ? lasting_text("%ld..%ld", fewest, most)
                                 : lasting_text("%ld", most));
}

/* A real number, such as a limit, tells of the file's data and not of its parameters. */
static const char *form_setting(const parameter_file *file, const emfit_option_info *info) {
    const bool is_form = info->scope == EMFIT_SCOPE_PLAN && info->type != EMFIT_OPTION_REAL &&
                         strcmp(info->name, "k") != 0;
    return is_form ? model_setting(file, info->name) : NULL;
}

void adopt_form(const invocation *run, const parameter_file *file) {
    const emfit_option_info *info = NULL;
    for (int i = 0; (info = emfit_option_at(run->given.model, i)); i++) {
        const char *value = form_setting(file, info),
                   *given = given_setting(&run->given, info->name);
        if (value && given && strcmp(value, given) != 0)
            return; /* the file's other options may have no use in that form */
    }
    for (int i = 0; (info = emfit_option_at(run->given.model, i)); i++)
        if (form_setting(file, info))
            invocation_set(run, info->name, form_setting(file, info));
}

static _Noreturn void refuse_columns(const invocation *run, const parameter_set *set,
                                     const parameter_file *file, const char *cause) {
    name_list names = {lasting_zeros(set->column_count, sizeof(char *)), 0};
    for (size_t i = 0; i < set->column_count; i++)
        if (!set->columns[i].derived)
            names.items[names.count++] = set->columns[i].name;
    fail(EXIT_USAGE, "%s: %s %s. The parameters of this model (%s) are %s", file->flag, file->name,
         cause, describe_plan(run), list_names(names));
}

/* The first parameter that the file lacks from a block that it has, or NULL. */
static const char *find_gap(const parameter_set *set, const int64_t *places) {
    bool *has_block = lasting_zeros(set->block_count, sizeof *has_block);
    for (size_t i = 0; i < set->column_count; i++)
        has_block[set->columns[i].block] |= places[i] >= 0;
    for (size_t i = 0; i < set->column_count; i++)
        if (places[i] < 0 && has_block[set->columns[i].block])
            return set->columns[i].name;
    return NULL;
}

/* A choice writes a simpler covariance out in the form of its columns. */
static int64_t find_parameter(const parameter_file *file, const parameter_column *column) {
    int64_t place = parameter_file_find(file, column->name);
    if (place >= 0 || !file->is_choice)
        return place;
    const name_list features = fitted_features(file);
    const char *name = column->name, *feature = features.items[column->offset % features.count];
    const char *others[] = {lasting_text("%s_%s", name, feature),
                            lasting_text("co%s_%s", name, feature),
                            lasting_text("co%s_%s_%s", name, feature, feature)};
    for (size_t i = 0; place < 0 && i < LENGTH(others); i++)
        place = parameter_file_find(file, others[i]);
    return place;
}

static bool is_companion(const parameter_file *file, const char *name) {
    const char *mark = strrchr(name, '_');
    for (int kind = 0; mark && kind < COMPANION_COUNT; kind++)
        if (strcmp(mark + 1, COMPANIONS[kind]) == 0)
            return parameter_file_find(file, lasting_text("%.*s", (int)(mark - name), name)) >= 0;
    return false;
}

/* The padding of a choice may be in any column of the model's own components. */
static bool is_stray(const parameter_file *file, size_t column, long components) {
    return component_held(file, column) > (file->is_choice ? components : 0) &&
           !is_companion(file, file->rows.columns.items[column]);
}

int64_t *match_columns(const invocation *run, const parameter_set *set,
                       const parameter_file *file) {
    int64_t *places = allocate_zeros(set->column_count, sizeof *places);
    size_t *used = allocate_zeros(set->column_count, sizeof *used), used_count = 0;
    bool *is_known = allocate_zeros(file->rows.columns.count, sizeof *is_known);
    long components = 0;
    for (size_t i = 0; i < set->column_count; i++) {
        const int64_t place = find_parameter(file, &set->columns[i]);
        const long component = component_in(set->columns[i].name);
        components = component > components ? component : components;
        places[i] = set->columns[i].derived ? NAME_ABSENT : place;
        if (place >= 0)
            is_known[place] = true;
        if (places[i] >= 0)
            used[used_count++] = (size_t)place;
    }
    for (size_t column = 0; column < file->rows.columns.count; column++) {
        const char *name = file->rows.columns.items[column];
        if (!is_known[column] && is_stray(file, column, components))
            refuse_columns(run, set, file,
                           lasting_text("has a column '%s' that fits no parameter", excerpt(name)));
    }
    if (used_count == 0)
        refuse_columns(run, set, file, "has no column of parameters");
    const char *gap = find_gap(set, places);
    if (gap)
        refuse_columns(run, set, file, lasting_text("lacks the column '%s'", excerpt(gap)));
    file->rows.decoder->require_numbers(file->rows.state, used, used_count);
    free(is_known);
    free(used);
    return places;
}
