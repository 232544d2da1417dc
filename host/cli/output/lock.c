#include "lock.h"

#include "resume/fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_still_at(int descriptor, const char *path) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && lstat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* Some cluster file systems have no locks, which is no reason to stop. */
int open_locked(const char *path, int flags, mode_t mode, const char *name) {
    const int descriptor = open(path, flags | O_NOFOLLOW | O_CLOEXEC, mode);
    if (descriptor < 0)
        return -1;
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const bool is_held =
        fcntl(descriptor, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
    if (is_held || !is_still_at(descriptor, path))
        fail(EXIT_USAGE, "another emfit is writing %s; wait for it, or choose another output",
             name);
    return descriptor;
}

int create_locked(const char *path, mode_t mode, const char *name) {
    const int stale = open_locked(path, O_RDWR, 0, name);
    if (stale >= 0 || errno != ENOENT)
        unlink(path);
    if (stale >= 0)
        close(stale);
    return open_locked(path, O_RDWR | O_CREAT | O_EXCL, mode, name);
}

const char *temporary_name(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return lasting_text("%.*s.emfit-%016" PRIx64, (int)(name - path), path,
                        hash_bytes(name, strlen(name), 0));
}

bool sync_file(int descriptor) {
    return fdatasync(descriptor) == 0 || errno == EINVAL;
}
