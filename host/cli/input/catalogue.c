#include "catalogue.h"

#include "folder.h"
#include "intake.h"
#include "resume/fingerprint.h"

#include <stdlib.h>
#include <string.h>

static void count_rows(catalogue *contents) {
    input_facts *facts = &contents->facts;
    size_t shortest = SIZE_MAX, longest = 0;
    for (size_t i = 0; i < contents->segment_count; i++) {
        const segment *part = &contents->segments[i];
        const bool is_ragged = part->array->read_offsets != NULL;
        const size_t measured = is_ragged ? part->count : 1;
        for (size_t done = 0; done < measured; done += OFFSET_BLOCK) {
            int64_t offsets[OFFSET_BLOCK + 1];
            const size_t count = measured - done < OFFSET_BLOCK ? measured - done : OFFSET_BLOCK;
            segment_offsets(part, done, count, offsets);
            for (size_t problem = 0; problem < count; problem++) {
                const size_t rows = (size_t)(offsets[problem + 1] - offsets[problem]);
                shortest = rows < shortest ? rows : shortest;
                longest = rows > longest ? rows : longest;
                facts->row_count += is_ragged ? rows : rows * part->count;
            }
        }
        if (contents->segment_count > 1 && part->array->rest)
            part->array->rest(part->array);
    }
    /* A model can check and use its own arrays best when it knows that all problems are alike. */
    const bool has_own_shape = contents->segment_count == 1 &&
                               !contents->segments->array->read_offsets &&
                               !facts->request.input_count;
    facts->common_rows = shortest == longest && (longest > 1 || has_own_shape) ? longest : 0;
}

/* Arrays that are all alike, and taken whole, need no converting. */
static emfit_type choose_type(const catalogue *contents) {
    const emfit_type stored = contents->segments->array->type;
    bool is_direct = contents->facts.request.input_count == 0;
    for (size_t i = 0; i < contents->segment_count; i++)
        is_direct &= contents->segments[i].array->type == stored && !contents->segments[i].picks.at;
    return is_direct ? stored : contents->store->array.type;
}

static uint64_t hash_names(name_list names, uint64_t hash) {
    for (size_t i = 0; i < names.count; i++)
        hash = hash_bytes(names.items[i], strlen(names.items[i]) + 1, hash);
    return hash_bytes("", 1, hash);
}

static uint64_t fingerprint(const catalogue *contents) {
    const input_facts *facts = &contents->facts;
    const uint64_t sizes[] = {facts->problem_count, facts->row_count, facts->common_rows,
                              facts->feature_count, facts->type};
    uint64_t hash = hash_bytes(sizes, sizeof sizes, store_fingerprint(contents->store));
    hash = hash_names(facts->keys, hash_names(facts->columns, hash));
    for (size_t i = 0; i < facts->request.input_count; i++)
        hash = hash_names(facts->input_columns[i], hash);
    return hash;
}

void catalogue_read(catalogue *contents, const invocation *run, column_request request) {
    *contents =
        (catalogue){{request, .first_index = given_first_index(&run->given),
                     .input_columns = lasting_zeros(request.input_count, sizeof(name_list)),
                     .not_found.items = lasting_zeros(request.input_count + 1, sizeof(char *))},
                    .store = store_open()};
    const name_list given = run->given.files, files = list_data_files(&run->given);
    const bool is_alone = given.count == 1 && !is_folder(given.items[0]);
    for (size_t i = 0; i < files.count; i++)
        take_in_file(contents, run, files.items[i], is_alone);
    free(files.items);
    if (!contents->facts.feature_count)
        fail(EXIT_USAGE, "%s has no rows of data", is_alone ? given.items[0] : "each of the files");
    count_rows(contents);
    contents->facts.type = choose_type(contents);
    contents->facts.fingerprint = fingerprint(contents);
}

void catalogue_free(catalogue *contents) {
    array_source *stored = &contents->store->array;
    for (size_t i = 0; i < contents->segment_count; i++) {
        const segment *part = &contents->segments[i];
        if (part->array != stored)
            part->array->close(part->array);
        free(part->picks.at);
    }
    free(contents->segments);
    stored->close(stored);
    spool_close(&contents->copies);
}
