/* A checkpoint's frame, and the records that a fit and a study keep in it. */
#include "fuzz.h"
#include "stream/piece.h"

#include <stdlib.h>
#include <string.h>

static void read_frame(const spool *file) {
    const checkpoint_contents contents = checkpoint_parse(file);
    if (!contents.obstacle) {
        for (const char *name = NULL; (name = facts_next(&contents.header, name));)
            EXPECT(facts_find(&contents.header, name) <= fact_value(name));
        record_buffer record = {0};
        for (uint64_t offset = contents.records_begin; offset < contents.records_end;)
            EXPECT(format_read_record(file, &offset, &record));
        free(record.bytes);
    }
    free(contents.header.bytes);
}

/* A copy of a sound record, in which each nine bytes of `edits` name a word and give it a value.
 * Any that are left over cut it short. The copy has no room to spare, so an overrun shows. */
static record_buffer edited(const void *sound, size_t size, text_span edits) {
    enum { WORD = 8, EDIT = 1 + WORD };
    const size_t cut = edits.size % EDIT ? (uint8_t)edits.bytes[edits.size - 1] * WORD % size : 0;
    const record_buffer copy = {allocate_zeros(size - cut, 1), .size = size - cut};
    memcpy(copy.bytes, sound, copy.size);
    for (size_t at = 0; at + EDIT <= edits.size; at += EDIT)
        memcpy(copy.bytes + (uint8_t)edits.bytes[at] % (copy.size / WORD) * WORD,
               edits.bytes + at + 1, WORD);
    return copy;
}

static void add_section(record_buffer *record, const char *name, const void *bytes, size_t size) {
    const size_t section = section_begin(record, name);
    section_add(record, bytes, size);
    section_end(record, section);
}

static void read_fit_record(text_span edits) {
    static result_field fields[] = {{"status", .size = 1},         {"reason", .size = 1},
                                    {"reason_feature", .size = 1}, {"n", .size = 1},
                                    {"iterations", .size = 1},     {"candidate", .size = 1}};
    const result_form form = {.problem_count = 5,
                              .fields = fields,
                              .field_count = LENGTH(fields),
                              .candidate = 5,
                              .trace_width = 1,
                              .models.count = 2};
    const double numbers[] = {0, 1, 2};
    record_buffer sound = piece_begin((piece_head){.first = 1, .count = 2});
    for (size_t i = 0; i < LENGTH(fields); i++)
        add_section(&sound, fields[i].name, numbers, 2 * sizeof(double));
    add_section(&sound, SECTION_IDS, "a\0b", 4);
    add_section(&sound, SECTION_REASONS, "\0why", 5);
    add_section(&sound, SECTION_TRACE, numbers, sizeof numbers);

    const record_buffer record = edited(sound.bytes, sound.size, edits);
    piece results = {0};
    const bool is_read = !piece_parse(&form, &record, &results);
    EXPECT(is_read || edits.size);
    for (size_t i = 0; is_read && i < results.head.count; i++) {
        char room[NUMBER_TEXT_SIZE];
        EXPECT(strlen(piece_id(&results, i, room)) < record.size);
        EXPECT(strlen(results.reasons.items[i]) < record.size);
        EXPECT(emfit_status_name((int)results.fields[FIELD_STATUS][i]));
    }
    piece_free(&results);
    free(record.bytes);
    free(sound.bytes);
}

/* One replicate of a small study, and a tally that holds it. */
typedef struct {
    emfit_tally *tally;
    double *part, *state;
    int64_t part_length, state_length;
} study_records;

static study_records run_study(void) {
    const invocation run = open_run(EMFIT_FOR_STUDY,
                                    "gamma|--truth|shape=2 scale=3|--samples|9|--replicates|3|"
                                    "--algorithm|nem|--intervals|wald|--threads|1",
                                    '|');
    emfit_study_size size;
    check(&run, emfit_study_measure(run.plan, &size));
    study_records sound = {.part = lasting_zeros(size.numbers, sizeof(double)),
                           .part_length = size.numbers};
    check(&run, emfit_study_part(run.plan, 0, 1, sound.part));
    check(&run, emfit_tally_create(run.context, run.plan, &sound.tally));
    check(&run, emfit_tally_add(sound.tally, 1, sound.part, NULL));
    const double *state = NULL;
    check(&run, emfit_tally_save(sound.tally, &state, &sound.state_length));
    sound.state = lasting_zeros(sound.state_length, sizeof(double));
    memcpy(sound.state, state, sound.state_length * sizeof(double));
    return sound;
}

static void read_study_records(const study_records *sound, text_span edits) {
    const record_buffer state = edited(sound->state, sound->state_length * sizeof(double), edits);
    const record_buffer part = edited(sound->part, sound->part_length * sizeof(double), edits);
    const bool is_read = !emfit_tally_restore(sound->tally, (const void *)state.bytes,
                                              (int64_t)(state.size / sizeof(double)));
    EXPECT(is_read || edits.size);
    const emfit_table *rows = NULL;
    if (is_read && part.size == sound->part_length * sizeof(double))
        emfit_tally_add(sound->tally, 1, (const void *)part.bytes, &rows);
    if (is_read)
        EXPECT(!emfit_tally_summary(sound->tally, &rows) && rows->rows == 1);
    free(part.bytes);
    free(state.bytes);
}

void fuzz_checkpoint(text_span bytes) {
    read_frame(&(spool){.newest = (char *)bytes.bytes, .newest_size = bytes.size});

    /* No mutation would hit on a right checksum, so the rest go behind one. */
    spool framed = {0};
    format_write_header(&framed, &(fact_list){(char *)bytes.bytes, .size = bytes.size});
    read_frame(&framed);
    spool_close(&framed);

    read_fit_record(bytes);
    static study_records study;
    if (!study.tally)
        study = run_study();
    read_study_records(&study, bytes);
}
