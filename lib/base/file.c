#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

int ct_file_name_for_process(char path[PATH_MAX], const char *pattern, pid_t pid, bool forked)
{
    struct ct_text name = ct_text_over(path, PATH_MAX);
    bool has_pid = false;
    for (const char *mark; (mark = strstr(pattern, "%p")); pattern = mark + 2) {
        ct_text_add_bytes(&name, pattern, (size_t)(mark - pattern));
        ct_text_add_signed(&name, pid);
        has_pid = true;
    }
    ct_text_add(&name, pattern);
    struct stat status;
    /* There is only one /dev/null or /dev/stderr. */
    if (forked && !has_pid &&
        (ct_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &status) != 0 ||
         strncmp(path, "/dev/", 5) != 0 || S_ISREG(status.st_mode))) {
        ct_text_add(&name, ".");
        ct_text_add_signed(&name, pid);
    }
    return name.overflowed ? -ENAMETOOLONG : 0;
}

int ct_file_create_draft(const char *path, mode_t mode, char draft[PATH_MAX])
{
    struct ct_text name = ct_text_over(draft, PATH_MAX);
    ct_text_add_bytes(&name, path, (size_t)(ct_base_name(path) - path));
    ct_text_add(&name, ".comptrace-");
    ct_text_add_hex(&name, ct_arbitrary_number(), 16);
    if (name.overflowed)
        return -ENAMETOOLONG;
    int fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fd < 0 ? -errno : fd;
}

/* The standard stream that is this file, as for /dev/stdout, or -1. Replacing it would lose it. */
static int standard_stream_of(const struct stat *target)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat status;
        if (ct_stat(fd, "", 0, &status) == 0 && status.st_dev == target->st_dev &&
            status.st_ino == target->st_ino)
            return fd;
    }
    return -1;
}

static int begin_direct(struct ct_file *file, const char *path, int stream)
{
    if (stream >= 0) {
        file->fd = fcntl(stream, F_DUPFD_CLOEXEC, 0);
    } else {
        /* Without O_NONBLOCK, a named pipe that nobody reads would hang us. */
        file->fd = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (file->fd >= 0)
            fcntl(file->fd, F_SETFL, 0);
    }
    return file->fd < 0 ? -errno : 0;
}

int ct_file_begin(struct ct_file *file, const char *path)
{
    struct stat status;
    int error = ct_stat(AT_FDCWD, path, 0, &status);
    bool exists = !error;
    file->draft[0] = '\0';
    if (!exists && (error != -ENOENT || !*ct_base_name(path)))
        return error;
    if (exists) {
        int stream = standard_stream_of(&status);
        if (stream >= 0 || !S_ISREG(status.st_mode))
            return begin_direct(file, path, stream);
        if (!realpath(path, file->path))
            return -errno;
    } else {
        struct ct_text copy = ct_text_over(file->path, sizeof file->path);
        ct_text_add(&copy, path);
    }
    file->fd = ct_file_create_draft(file->path, exists ? status.st_mode & 0666 : 0666, file->draft);
    return file->fd < 0 ? file->fd : 0;
}

int ct_file_write(void *file, const char *bytes, size_t size)
{
    return ct_write_all(((struct ct_file *)file)->fd, bytes, size);
}

int ct_file_finish(struct ct_file *file, int error)
{
    if (close(file->fd) != 0 && !error)
        error = -errno;
    if (file->draft[0]) {
        if (!error && rename(file->draft, file->path) != 0)
            error = -errno;
        if (error)
            unlink(file->draft);
    }
    return error;
}
