#include "checkpoint_format.h"

#include "fingerprint.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian");

/* Raise the version only when a reader of the old form would misread the new, and keep reading the
 * old. */
static const char SIGNATURE[] = "emfit checkpoint 1\n";
enum { SIGNATURE_BYTES = sizeof SIGNATURE - 1, BYTES_BEFORE_VERSION = SIGNATURE_BYTES - 2 };

typedef struct {
    uint64_t size, checksum;
} record_frame;

static void add_text(fact_list *facts, const char *text) {
    const size_t size = strlen(text) + 1;
    facts->bytes = reserve(facts->bytes, &facts->capacity, facts->size + size, 1);
    memcpy(facts->bytes + facts->size, text, size);
    facts->size += size;
}

void facts_add(fact_list *facts, const char *name, const char *value) {
    add_text(facts, name);
    add_text(facts, value);
}

const char *fact_value(const char *name) {
    return name + strlen(name) + 1;
}

const char *facts_next(const fact_list *facts, const char *name) {
    const char *next = name ? fact_value(fact_value(name)) : facts->bytes;
    return facts->size > 0 && next < facts->bytes + facts->size ? next : NULL;
}

const char *facts_find(const fact_list *facts, const char *name) {
    for (const char *each = NULL; (each = facts_next(facts, each));)
        if (strcmp(each, name) == 0)
            return fact_value(each);
    return NULL;
}

static bool are_facts(const fact_list *facts) {
    size_t texts = 0;
    for (size_t i = 0; i < facts->size; i++)
        texts += facts->bytes[i] == '\0';
    return texts > 0 && texts % 2 == 0 && facts->bytes[facts->size - 1] == '\0';
}

void format_write_record(spool *file, const void *bytes, size_t size) {
    const record_frame frame = {size, hash_bytes(bytes, size, size)};
    spool_append(file, &frame, sizeof frame);
    spool_append(file, bytes, size);
}

void format_write_header(spool *file, const fact_list *header) {
    spool_append(file, SIGNATURE, SIGNATURE_BYTES);
    format_write_record(file, header->bytes, header->size);
}

static bool read_frame(const spool *file, uint64_t offset, record_frame *frame) {
    if (spool_size(file) - offset < sizeof *frame)
        return false;
    spool_read(file, offset, frame, sizeof *frame);
    return frame->size <= spool_size(file) - offset - sizeof *frame;
}

bool format_read_record(const spool *file, uint64_t *offset, record_buffer *record) {
    record_frame frame;
    if (!read_frame(file, *offset, &frame))
        return false;
    record->size = frame.size;
    record->bytes = reserve(record->bytes, &record->capacity, record->size, 1);
    spool_read(file, *offset + sizeof frame, record->bytes, record->size);
    if (hash_bytes(record->bytes, record->size, record->size) != frame.checksum)
        return false;
    *offset += sizeof frame + frame.size;
    return true;
}

static const char *check_signature(const spool *file) {
    char opening[SIGNATURE_BYTES];
    const size_t size = spool_size(file) < sizeof opening ? spool_size(file) : sizeof opening;
    spool_read(file, 0, opening, size);
    if (memcmp(opening, SIGNATURE, size) == 0)
        return NULL;
    return size > BYTES_BEFORE_VERSION && memcmp(opening, SIGNATURE, BYTES_BEFORE_VERSION) == 0
               ? "its format is that of a later emfit"
               : "it is not a checkpoint of emfit's";
}

checkpoint_contents checkpoint_parse(const spool *file) {
    checkpoint_contents contents = {.obstacle = check_signature(file)};
    uint64_t offset = SIGNATURE_BYTES;
    record_frame frame;
    if (contents.obstacle || spool_size(file) < offset || !read_frame(file, offset, &frame))
        return contents;
    if (!format_read_record(file, &offset, &contents.header) || !are_facts(&contents.header)) {
        contents.header.size = 0;
        contents.obstacle = "its header is damaged";
        return contents;
    }
    contents.records_begin = contents.records_end = offset;
    record_buffer record = {0};
    while (format_read_record(file, &offset, &record))
        contents.records_end = offset;
    free(record.bytes);
    return contents;
}
