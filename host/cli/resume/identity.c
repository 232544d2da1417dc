#include "identity.h"

#include "array.h"
#include "fingerprint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* To read more would delay the start of a large job. A fit also checks each problem that it takes
 * from a checkpoint against the data. */
enum { MOST_HASHED_BYTES = 256 << 20, MOST_DIFFERENCES = 5 };

static const char FILE_PREFIX[] = "file ", DATA_PREFIX[] = "data ";

static bool bears_on_results(const invocation *run, size_t index) {
    const option *each = option_at(index);
    const bool is_of_this_attempt = index == OPTION_OUTPUT || index == OPTION_RESUME ||
                                    index == OPTION_STRICT || index == OPTION_QUIET ||
                                    index == OPTION_HELP;
    return !is_of_this_attempt && each->topic != ABOUT_DEVICE &&
           option_suits(each, run->given.call, run->given.model);
}

/* A file may move between attempts, so its name is left out. */
static const char *option_text(const invocation *run, size_t index) {
    const option *each = option_at(index);
    const char *value = each->library ? emfit_plan_get(run->plan, each->name)
                                      : given_setting(&run->given, each->name);
    const model_array *array = invocation_array(run, each->name);
    if (!value)
        return "";
    if (!each->placeholder)
        return "given";
    const bool is_output =
        index == OPTION_TRACE || index == OPTION_CANDIDATES || index == OPTION_SAVE_REPLICATES;
    return is_output || (array && array->is_file) ? "a file" : value;
}

static uint64_t hash_elements(emfit_array view) {
    char *packed = allocate_zeros(array_count(&view, 0), array_element_bytes(&view));
    const uint64_t hash = hash_bytes(packed, (size_t)(array_pack(view, packed) - packed), 0);
    free(packed);
    return hash;
}

/* One that came through a pipe is known only by what was read. */
static const char *array_fingerprint(const model_array *array) {
    const char *print = file_fingerprint(file_of_operand(array->given),
                                         is_per_problem(array) ? MOST_HASHED_BYTES : SIZE_MAX);
    if (print)
        return print;
    const sparse_matrix *sparse = &array->sparse;
    uint64_t hash = array->view.data ? hash_elements(array->view) : 0;
    hash = hash_bytes(sparse->rows, sparse->count * sizeof *sparse->rows, hash);
    hash = hash_bytes(sparse->columns, sparse->count * sizeof *sparse->columns, hash);
    hash = hash_bytes(sparse->values, sparse->count * sizeof(double) << sparse->is_complex, hash);
    return lasting_text("%s, %016" PRIx64, array_shape_text(&array->view), hash);
}

static void add_file(fact_list *facts, const char *name, const char *operand, size_t most_bytes,
                     uint64_t otherwise) {
    const char *print = file_fingerprint(file_of_operand(operand), most_bytes);
    facts_add(facts, name, print ? print : lasting_text("as read, %016" PRIx64, otherwise));
}

fact_list identify_run(const invocation *run, uint64_t data_hash) {
    const name_list files = run->given.files;
    fact_list facts = {0};
    facts_add(&facts, "emfit_version", emfit_version());
    facts_add(&facts, "command", command_name(run->given.call));
    facts_add(&facts, "model", run->given.model);
    for (size_t i = 0; option_at(i); i++)
        if (bears_on_results(run, i))
            facts_add(&facts, option_spelling(option_at(i)->name), option_text(run, i));
    for (const model_array *array = run->arrays; array < run->arrays + run->array_count; array++)
        if (array->is_file)
            facts_add(&facts, lasting_text("%s%s", FILE_PREFIX, option_spelling(array->info->name)),
                      array_fingerprint(array));
    if (run->start_file)
        add_file(&facts, "file --start", run->start_file, MOST_HASHED_BYTES, 0);
    if (run->truth_file)
        add_file(&facts, "file --truth", run->truth_file, MOST_HASHED_BYTES, 0);
    facts_add(&facts, "the number of data files", lasting_text("%zu", files.count));
    for (size_t i = 0; i < files.count; i++)
        add_file(&facts, lasting_text("%s%zu", DATA_PREFIX, i + 1), files.items[i],
                 MOST_HASHED_BYTES / files.count, data_hash);
    return facts;
}

static bool begins(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *shown(const char *value) {
    return value && *value ? excerpt(value) : "not given";
}

static const char *describe_change(const char *name, const char *was, const char *is) {
    if (begins(name, FILE_PREFIX))
        return lasting_text("the file of %s %s", excerpt(name + strlen(FILE_PREFIX)),
                            !was ? "is new" : (is ? "has changed" : "is not given now"));
    return lasting_text("%s was %s and is now %s", excerpt(name), shown(was), shown(is));
}

typedef struct {
    const char *text;
    int count;
} difference_list;

static void add_difference(difference_list *list, const char *difference) {
    if (list->count++ < MOST_DIFFERENCES)
        list->text = list->text ? lasting_text("%s; %s", list->text, difference) : difference;
}

/* An option that the checkpoint's emfit lacked changes nothing unless it is given. */
static bool is_new_and_unused(const invocation *run, const char *name) {
    for (size_t i = 0; i < run->given.setting_count; i++)
        if (strcmp(option_spelling(run->given.settings[i].option->name), name) == 0)
            return false;
    return *name == '-';
}

static const char *next_data(const fact_list *facts, const char *name) {
    do
        name = facts_next(facts, name);
    while (name && !begins(name, DATA_PREFIX));
    return name;
}

/* They may be many, so the two lists are walked together. */
static void compare_data(const invocation *run, const fact_list *now, const fact_list *stored,
                         difference_list *list) {
    const char *is = NULL, *was = NULL;
    for (size_t i = 0; (is = next_data(now, is)) && (was = next_data(stored, was)); i++)
        if (strcmp(fact_value(is), fact_value(was)) != 0)
            add_difference(list, lasting_text("%s has changed", run->given.files.items[i]));
}

/* `auto` and `cpu` take whichever the checkpoint has. */
static void compare_device(const invocation *run, const char *was, difference_list *list) {
    const char *given = given_setting(&run->given, "device");
    if (!given || !was || strcmp(given, "auto") == 0 || strcmp(given, was) == 0)
        return;
    if (!begins(was, lasting_text("%s:", given)))
        add_difference(list, describe_change("--device", was, given));
}

const char *identity_differences(const invocation *run, const fact_list *now,
                                 const fact_list *stored) {
    difference_list list = {0};
    for (const char *name = NULL; (name = facts_next(now, name)) && !begins(name, DATA_PREFIX);) {
        const char *was = facts_find(stored, name);
        if (strcmp(name, "emfit_version") == 0 ||
            (was ? strcmp(was, fact_value(name)) == 0 : is_new_and_unused(run, name)))
            continue;
        add_difference(&list, describe_change(name, was, fact_value(name)));
        if (strcmp(name, "command") == 0 || strcmp(name, "model") == 0)
            return list.text; /* the options follow from these */
    }
    for (const char *name = NULL; (name = facts_next(stored, name));)
        if (begins(name, FILE_PREFIX) && !facts_find(now, name))
            add_difference(&list, describe_change(name, fact_value(name), NULL));
    compare_data(run, now, stored, &list);
    compare_device(run, facts_find(stored, "device"), &list);
    return list.count > MOST_DIFFERENCES
               ? lasting_text("%s; and %d more", list.text, list.count - MOST_DIFFERENCES)
               : list.text;
}
