#include "id_walk.h"

enum { PROBLEMS_AT_ONCE = 1 << 12, VALUES_AT_ONCE = 1 << 18 };

id_walk id_walk_begin(reader *input) {
    reader_seek(input, 0);
    return (id_walk){.input = input};
}

const char *id_walk_next(id_walk *walk) {
    const input_facts *facts = reader_facts(walk->input);
    chunk *problems = &walk->problems;
    if (walk->next == facts->problem_count)
        return NULL;
    const bool are_positions = problems->count > 0 && !problems->id_starts;
    if (!are_positions && walk->next == problems->first + problems->count) {
        chunk_free(problems);
        reader_next(walk->input,
                    (chunk_limits){PROBLEMS_AT_ONCE, VALUES_AT_ONCE / facts->feature_count},
                    problems);
    }
    return chunk_id(problems, walk->next++ - problems->first, walk->room);
}

void id_walk_end(id_walk *walk) {
    chunk_free(&walk->problems);
    reader_seek(walk->input, 0);
}
