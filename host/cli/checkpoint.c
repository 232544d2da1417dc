#include "checkpoint.h"

#include "output/lock.h"
#include "output/progress.h"
#include "resume/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_SYNCS = 10;

struct checkpoint {
    const char *name;            /* for messages */
    const char *path, *new_path; /* NULL if the results go to a stream */
    const char *redone;          /* one that was set aside, whose work this run repeats; or NULL */
    const char *device;
    mode_t mode;
    fact_list header;
    spool file;
    uint64_t records_begin; /* 0 until there is a record */
    double synced;
};

static _Noreturn void refuse_write(const checkpoint *kept) {
    fail(EXIT_FAILED, "cannot write %s: %s", kept->name, strerror(errno));
}

void checkpoint_refuse(const checkpoint *kept, const char *cause) {
    set_parting_note(NULL);
    fail(EXIT_USAGE, "cannot resume from %s: %s. To start afresh, leave out --resume", kept->name,
         cause);
}

static void note_work(const checkpoint *kept) {
    set_parting_note(lasting_text(
        "emfit: the work so far is in %s; to go on from it, add --resume\n", kept->name));
}

static void set_aside(checkpoint *kept, bool is_same_run) {
    const char *old = lasting_text("%s.old", kept->path);
    const bool replaces = access(old, F_OK) == 0;
    if (rename(kept->path, old) != 0)
        refuse_write(kept);
    kept->redone = is_same_run ? old : NULL;
    fprintf(stderr,
            "emfit: starting afresh. An unfinished run left %s, which is now %s.old%s. To go on "
            "with that run, stop this one, rename it back and add --resume\n",
            kept->name, kept->name, replaces ? " in place of an older one" : "");
}

static void take_up(checkpoint *kept, spool file, checkpoint_contents stored) {
    const char *version = facts_find(&stored.header, "emfit_version");
    if (version && strcmp(version, emfit_version()) != 0)
        fprintf(stderr,
                "emfit: %s was begun by emfit %s. Its work is kept, though this version might "
                "round otherwise\n",
                kept->name, excerpt(version));
    const char *device = facts_find(&stored.header, "device");
    if (!device)
        checkpoint_refuse(kept, "it names no device");
    kept->device = lasting_copy(device);
    free(kept->header.bytes);
    kept->header = stored.header;
    kept->records_begin = stored.records_begin;
    kept->file = file;
    kept->file.stored = stored.records_end;
    if (ftruncate(file.descriptor, (off_t)stored.records_end) != 0)
        refuse_write(kept);
    note_work(kept);
}

static void examine_existing(checkpoint *kept, const invocation *run) {
    spool file = {kept->name, .descriptor = open_locked(kept->path, O_RDWR, 0, kept->name)};
    struct stat status;
    if (file.descriptor < 0 && errno == ENOENT)
        return;
    if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0)
        fail(EXIT_USAGE, "cannot open %s: %s", kept->name, strerror(errno));
    file.stored = (uint64_t)status.st_size;
    const checkpoint_contents stored = checkpoint_parse(&file);
    const bool has_work = stored.obstacle || stored.records_end > stored.records_begin;
    const char *obstacle = stored.obstacle;
    if (has_work && !obstacle)
        obstacle = identity_differences(run, &kept->header, &stored.header);
    if (has_work && run->given.own[OPTION_RESUME]) {
        if (obstacle)
            checkpoint_refuse(kept, obstacle);
        take_up(kept, file, stored);
        return;
    }
    if (has_work)
        set_aside(kept, !obstacle);
    else
        unlink(kept->path);
    free(stored.header.bytes);
    spool_close(&file);
}

checkpoint *checkpoint_open(const invocation *run, const output_file *results, uint64_t data_hash) {
    checkpoint *kept = lasting_zeros(1, sizeof *kept);
    kept->name = "the checkpoint";
    kept->synced = seconds_now();
    if (!results->target && run->given.own[OPTION_RESUME])
        fail(EXIT_USAGE, "--resume needs -o FILE, since the work is kept beside that file");
    if (!results->target)
        return kept;
    struct stat output;
    const bool is_link = lstat(results->name, &output) == 0 && S_ISLNK(output.st_mode);
    /* It holds the results, so it is as private as they are. */
    kept->mode = stat(results->target, &output) == 0 ? (output.st_mode & 0666) | 0600 : 0666;
    kept->path = lasting_text("%s.checkpoint", results->target);
    kept->new_path = temporary_name(kept->path);
    kept->name = is_link ? kept->path : lasting_text("%s.checkpoint", results->name);
    const name_list inputs = invocation_inputs(run);
    output_reserve(kept->name, inputs);
    output_reserve(lasting_text("%s.old", kept->name), inputs);
    kept->header = identify_run(run, data_hash);
    examine_existing(kept, run);
    return kept;
}

void checkpoint_finish(checkpoint *kept) {
    set_parting_note(NULL);
    const char *const leftovers[] = {kept->path, kept->new_path, kept->redone};
    for (size_t i = 0; i < LENGTH(leftovers); i++)
        if (leftovers[i])
            unlink(leftovers[i]);
    spool_close(&kept->file);
    free(kept->header.bytes);
}

const char *checkpoint_name(const checkpoint *kept) {
    return kept->name;
}

const char *checkpoint_device(const checkpoint *kept) {
    return kept->device;
}

void checkpoint_set_device(checkpoint *kept, const char *device) {
    if (kept->device)
        return;
    kept->device = lasting_copy(device);
    facts_add(&kept->header, "device", device);
}

void checkpoint_use_device(const checkpoint *kept, const invocation *run) {
    if (kept->device && emfit_context_set(run->context, "device", kept->device) != EMFIT_OK)
        checkpoint_refuse(kept, lasting_text("it was made on %s, and %s", excerpt(kept->device),
                                             respell_options(emfit_message(run->context))));
}

bool checkpoint_read(const checkpoint *kept, uint64_t *cursor, record_buffer *record) {
    *cursor = *cursor ? *cursor : kept->records_begin;
    if (*cursor == spool_size(&kept->file))
        return false;
    if (!format_read_record(&kept->file, cursor, record))
        fail(EXIT_FAILED, "%s was changed during the run", kept->name);
    return true;
}

static void sync_if_due(checkpoint *kept) {
    if (seconds_now() - kept->synced < SECONDS_BETWEEN_SYNCS)
        return;
    if (!sync_file(kept->file.descriptor))
        refuse_write(kept);
    kept->synced = seconds_now();
}

/* The first file has nothing to lose, so a short run never waits for the disk. */
static void publish(checkpoint *kept, spool *file) {
    const bool is_first = !kept->file.name;
    if (spool_flush(file) && (is_first || sync_file(file->descriptor)) &&
        rename(kept->new_path, kept->path) == 0) {
        if (is_first)
            note_work(kept);
        return;
    }
    const int cause = errno;
    unlink(kept->new_path);
    errno = cause;
    refuse_write(kept);
}

void checkpoint_replace(checkpoint *kept, const void *bytes, size_t size) {
    spool file = {0};
    if (kept->path) {
        file = (spool){kept->name,
                       .descriptor = create_locked(kept->new_path, kept->mode, kept->name)};
        if (file.descriptor < 0)
            refuse_write(kept);
    }
    format_write_header(&file, &kept->header);
    kept->records_begin = spool_size(&file);
    format_write_record(&file, bytes, size);
    if (kept->path)
        publish(kept, &file);
    spool_close(&kept->file);
    kept->file = file;
}

void checkpoint_append(checkpoint *kept, const void *bytes, size_t size) {
    if (kept->records_begin)
        format_write_record(&kept->file, bytes, size);
    else
        checkpoint_replace(kept, bytes, size);
    if (!kept->path)
        return;
    if (!spool_flush(&kept->file))
        refuse_write(kept);
    sync_if_due(kept);
}
