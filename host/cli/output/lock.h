/* Files that one run holds at a time. A lock ends with its descriptor, so a kill leaves none. */
#ifndef EMFIT_CLI_LOCK_H
#define EMFIT_CLI_LOCK_H

#include "support.h"

#include <sys/types.h>

/* As open does, but it follows no link, and fails, citing `name`, if another run holds the file. */
int open_locked(const char *path, int flags, mode_t mode, const char *name);
/* A new and empty file, in place of any that a killed run left. */
int create_locked(const char *path, mode_t mode, const char *name);
/* A hidden name beside `path`. It is always the same, so that killed runs leave at most one. */
const char *temporary_name(const char *path);
/* Waits for the disk, where the file system can. */
bool sync_file(int descriptor);

#endif
