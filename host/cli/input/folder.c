#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *name;         /* NULL when there is no such output */
    struct stat file, folder; /* zeroed when absent */
} output_place;

enum { NAMED_OUTPUTS = 3, OUTPUTS = NAMED_OUTPUTS + 2 };

typedef struct {
    name_list files;
    size_t capacity;
    output_place outputs[OUTPUTS];
} listing;

bool is_folder(const char *path) {
    struct stat file;
    return strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

static void find_outputs(const arguments *given, output_place *outputs) {
    const own_option named[NAMED_OUTPUTS] = {OPTION_OUTPUT, OPTION_TRACE, OPTION_CANDIDATES};
    for (size_t i = 0; i < NAMED_OUTPUTS; i++) {
        const char *path = given->own[named[i]];
        if (!path || strcmp(path, "-") == 0)
            continue;
        outputs[i].name = path;
        stat(path, &outputs[i].file);
        stat(dirname(lasting_copy(path)), &outputs[i].folder);
    }
    outputs[NAMED_OUTPUTS].name = "standard output";
    fstat(STDOUT_FILENO, &outputs[NAMED_OUTPUTS].file);
    outputs[NAMED_OUTPUTS + 1].name = "standard error";
    fstat(STDERR_FILENO, &outputs[NAMED_OUTPUTS + 1].file);
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* `file` is the folder, or a file in it. */
static void require_no_output(const listing *list, const char *folder, const struct stat *file) {
    for (const output_place *output = list->outputs; output < list->outputs + OUTPUTS; output++)
        if (output->name && (same_file(file, &output->file) || same_file(file, &output->folder)))
            fail(EXIT_USAGE,
                 "%s is in the folder %s, whose files are all read as data; write it elsewhere, "
                 "or in a subfolder",
                 output->name, folder);
}

/* Hidden files, editors' backups, Excel's locks, and the records that lie beside outputs. */
static bool is_passed_over(const char *name) {
    const char *ending = strrchr(name, '.');
    return name[0] == '.' || name[0] == '~' || name[strlen(name) - 1] == '~' ||
           (ending && strcmp(ending, ".json") == 0);
}

static void add_file(listing *list, const char *path) {
    name_list *files = &list->files;
    files->items = reserve(files->items, &list->capacity, files->count + 1, sizeof(char *));
    files->items[files->count++] = path;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static _Noreturn void refuse_unreadable(const char *path) {
    fail(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
}

static void add_folder(listing *list, const char *folder) {
    DIR *entries = opendir(folder);
    struct stat file;
    if (!entries || fstat(dirfd(entries), &file) != 0)
        refuse_unreadable(folder);
    require_no_output(list, folder, &file);
    const size_t first = list->files.count;
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry = NULL; (errno = 0, entry = readdir(entries));) {
        if (is_passed_over(entry->d_name))
            continue;
        const char *path = lasting_text("%s%s%s", folder, slash, entry->d_name);
        if (stat(path, &file) != 0)
            refuse_unreadable(path);
        if (!S_ISREG(file.st_mode))
            continue;
        require_no_output(list, folder, &file);
        add_file(list, path);
    }
    if (errno)
        refuse_unreadable(folder);
    closedir(entries);
    if (list->files.count == first)
        fail(EXIT_USAGE, "the folder %s holds no files of data; its subfolders are not read",
             folder);
    qsort(list->files.items + first, list->files.count - first, sizeof(char *), compare_names);
}

name_list list_data_files(const arguments *given) {
    listing list = {0};
    find_outputs(given, list.outputs);
    for (size_t i = 0; i < given->files.count; i++) {
        if (is_folder(given->files.items[i]))
            add_folder(&list, given->files.items[i]);
        else
            add_file(&list, given->files.items[i]);
    }
    return list.files;
}
