#include "output_file.h"

#include "lock.h"
#include "progress.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The results, their record, the candidates, and a trace or the saved replicates. */
enum { MAX_OUTPUTS = 4, MAX_LINKS = 40, BUFFER_BYTES = 1 << 16 };
/* A longer run waits for the disk before it gives up its checkpoint and the earlier files. */
static const double SECONDS_WORTH_A_SYNC = 10;

/* Global, because an error or a signal can end the command anywhere. */
static output_file outputs[MAX_OUTPUTS];
static _Atomic size_t output_count;
static double first_opened;

static _Noreturn void refuse(const output_file *output, exit_code code) {
    fail(code, "cannot write %s: %s", output->name, strerror(errno));
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_as(const struct stat *file, int descriptor) {
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && same_file(file, &opened);
}

static void require_no_input(const output_file *output, const struct stat *file, name_list inputs) {
    if (!S_ISREG(file->st_mode))
        return;
    for (size_t i = 0; i < inputs.count; i++) {
        struct stat input;
        if (strcmp(inputs.items[i], "-") == 0
                ? is_open_as(file, STDIN_FILENO)
                : stat(file_of_operand(inputs.items[i]), &input) == 0 && same_file(file, &input))
            fail(EXIT_USAGE,
                 "%s is also an input (%s), and would be overwritten; choose another "
                 "output",
                 output->name, inputs.items[i]);
    }
}

static const char *folder_of(const char *path) {
    return dirname(lasting_copy(path));
}

/* The absolute path that the name leads to, so that a link stays a link, even a dangling one. */
static const char *resolve(const output_file *output) {
    const char *path = output->name;
    char found[PATH_MAX];
    for (int links = 0; links < MAX_LINKS; links++) {
        const ssize_t length = readlink(path, found, sizeof found - 1);
        if (length < 0)
            break;
        found[length] = '\0';
        path = *found == '/' ? lasting_copy(found) : lasting_text("%s/%s", folder_of(path), found);
    }
    errno = EISDIR;
    if (path[strlen(path) - 1] == '/' || !realpath(folder_of(path), found))
        refuse(output, EXIT_USAGE);
    return lasting_text("%s/%s", found, basename(lasting_copy(path)));
}

static void require_no_output(const output_file *output) {
    for (const output_file *other = outputs; other < outputs + output_count; other++)
        if (other != output &&
            (output->target ? other->target && strcmp(other->target, output->target) == 0
                            : other->stream == output->stream))
            fail(EXIT_USAGE, "two outputs would go to %s; give each its own file", output->name);
}

static FILE *open_temporary(output_file *output, const struct stat *existing) {
    output->target = resolve(output);
    require_no_output(output);
    if (existing && access(output->target, W_OK) != 0)
        return NULL;
    const char *temporary = temporary_name(output->target);
    output->lock = create_locked(temporary, existing ? 0600 : 0666, output->name);
    if (output->lock < 0)
        return NULL;
    output->temporary = temporary;
    /* Some file systems have no modes, which is no reason to stop. */
    if (existing)
        (void)fchmod(output->lock, existing->st_mode & 0777);
    const int descriptor = dup(output->lock);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

static FILE *open_stream(output_file *output, const char *path, name_list inputs) {
    const bool is_stdout = strcmp(path, "-") == 0;
    struct stat file;
    if ((is_stdout ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) != 0)
        return errno == ENOENT ? open_temporary(output, NULL) : NULL;
    require_no_input(output, &file, inputs);
    if (is_stdout || (is_open_as(&file, STDOUT_FILENO) && strcmp(path, "/dev/null") != 0))
        return stdout;
    /* Renaming would cut these off from whoever holds them open. */
    if (!S_ISREG(file.st_mode) || is_open_as(&file, STDERR_FILENO) ||
        strcmp(folder_of(path), "/dev/fd") == 0)
        return fopen(path, "a");
    return open_temporary(output, &file);
}

output_file *output_open(const char *path, name_list inputs) {
    output_file *output = &outputs[output_count++];
    output->name = strcmp(path, "-") == 0 ? "standard output" : path;
    output->stream = open_stream(output, path, inputs);
    if (!output->stream)
        refuse(output, EXIT_USAGE);
    require_no_output(output);
    first_opened = output == outputs ? seconds_now() : first_opened;
    setvbuf(output->stream, lasting_zeros(BUFFER_BYTES, 1), _IOFBF, BUFFER_BYTES);
    return output;
}

void output_reserve(const char *path, name_list inputs) {
    output_file reserved = {.name = path};
    struct stat file;
    if (stat(path, &file) == 0)
        require_no_input(&reserved, &file, inputs);
    reserved.target = resolve(&reserved);
    require_no_output(&reserved);
}

void output_check(const output_file *output) {
    if (ferror(output->stream))
        refuse(output, EXIT_FAILED);
}

void output_commit_all(void) {
    const bool syncs = seconds_now() - first_opened > SECONDS_WORTH_A_SYNC;
    for (output_file *output = outputs; output < outputs + output_count; output++) {
        output_check(output);
        if ((output->stream == stdout ? fflush(stdout) : fclose(output->stream)) != 0 ||
            (syncs && output->temporary && !sync_file(output->lock)))
            refuse(output, EXIT_FAILED);
    }
    /* The results come last, so that whoever finds them finds the rest too. */
    outlast_signal();
    for (size_t i = output_count; i-- > 0;) {
        output_file *output = &outputs[i];
        if (output->temporary && rename(output->temporary, output->target) != 0)
            refuse(output, EXIT_FAILED);
        output->temporary = NULL;
    }
}

void output_discard_all(void) {
    for (size_t i = 0; i < output_count; i++)
        if (outputs[i].temporary)
            unlink(outputs[i].temporary);
}

void output_report_all(void) {
    const char *names[MAX_OUTPUTS];
    size_t count = 0;
    for (size_t i = 0; i < output_count; i++)
        if (outputs[i].target)
            names[count++] = outputs[i].name;
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "%s%s%s", i == 0 ? "Wrote " : ", ", names[i], i + 1 == count ? "\n" : "");
}
