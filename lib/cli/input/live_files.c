#include "cli/input/live_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/formats/live_version_1.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "profile/live.h"
#include "profile/profile.h"
#include "snapshot/extract.h"

static int open_file(const char *path, bool writable, int flags)
{
    return open(path, (writable ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
}

static bool add_file(struct ct_live_files *live, const char *path, int fd)
{
    struct ct_profile *file = &live->files[live->count];
    struct ct_live_result result = ct_live_map(file, fd, live->writable);
    if (result.error)
        return ct_error("%s: %s", path, result.cause);
    live->count++;
    if (!ct_live_is_version_1(file))
        return true;
    ct_version_1_find_ring(file);
    return live->count == 1 || ct_error("%s: a successor cannot be of version 1", path);
}

/*
 * Anyone can make a file in /dev/shm. A successor counts only if it is our own, or its owner could
 * have written to the first file anyway.
 */
static bool is_trusted(const struct stat *successor, const struct stat *first)
{
    return S_ISREG(successor->st_mode) &&
           (successor->st_uid == first->st_uid || successor->st_uid == 0 ||
            successor->st_uid == geteuid() || first->st_mode & S_IWOTH ||
            (first->st_mode & S_IWGRP && successor->st_gid == first->st_gid));
}

static void warn_of_untrusted(const char *path, const struct stat *status)
{
    static ino_t last_warned; /* `top` and `serve` open the files again and again */
    if (status->st_ino != last_warned)
        ct_notice("%s is left out: %s", path,
                  S_ISREG(status->st_mode) ? "it belongs to another user"
                                           : "it is not a regular file");
    last_warned = status->st_ino;
}

static bool add_successor(struct ct_live_files *live)
{
    struct stat status;
    int fd = open_file(live->successor, live->writable, O_NOFOLLOW), error = errno;
    if (fd < 0 && (error == ENOENT || error == ENAMETOOLONG))
        return true;
    bool has_status = (fd < 0 ? lstat(live->successor, &status) : fstat(fd, &status)) == 0;
    bool done = true;
    if (has_status && !is_trusted(&status, &live->first_status))
        warn_of_untrusted(live->successor, &status);
    else if (has_status && fd >= 0)
        done = add_file(live, live->successor, fd);
    else
        done = ct_error("%s: %s", live->successor, strerror(fd < 0 ? error : errno));
    if (fd >= 0)
        close(fd);
    return done;
}

bool ct_live_files_refresh(struct ct_live_files *live)
{
    if (live->count != 1 || !live->successor[0] || add_successor(live))
        return true;
    ct_live_files_close(live);
    return false;
}

static bool open_from(struct ct_live_files *live, const char *path, int fd, bool writable)
{
    *live = (struct ct_live_files){ .writable = writable };
    if (fstat(fd, &live->first_status) != 0)
        return ct_error("%s: %s", path, strerror(errno));
    if (!add_file(live, path, fd))
        return false;
    /* Writers do not follow a link, so the successor is beside the file itself. */
    char *real_path = ct_live_is_version_1(live->files) ? realpath(path, NULL) : NULL;
    if (real_path && !ct_live_successor_path(live->successor, real_path))
        live->successor[0] = '\0';
    free(real_path);
    return ct_live_files_refresh(live);
}

bool ct_live_files_open_fd(struct ct_live_files *live, const char *path, int fd)
{
    return open_from(live, path, fd, false);
}

bool ct_live_files_open(struct ct_live_files *live, const char *path, bool writable)
{
    int fd = open_file(path, writable, 0);
    if (fd < 0)
        return ct_error("%s: %s", path, strerror(errno));
    bool opened = open_from(live, path, fd, writable);
    close(fd);
    return opened;
}

void ct_live_files_close(struct ct_live_files *live)
{
    while (live->count)
        ct_profile_close(&live->files[--live->count]);
}

size_t ct_options_of_mapping(const struct ct_profile *file, uint64_t values[CT_SHARED_OPTIONS])
{
    if (!ct_live_is_version_1(file)) {
        ct_profile_current_options(file, values);
        return CT_SHARED_OPTIONS;
    }
    struct ct_profile copy = ct_version_1_copy_totals(file);
    ct_profile_current_options(&copy, values);
    ct_profile_close(&copy);
    return CT_VERSION_1_OPTIONS;
}

comptrace_snapshot *ct_load_mapping(const struct ct_profile *file)
{
    comptrace_snapshot *snapshot = ct_check_alloc(
        ct_live_is_version_1(file) ? ct_version_1_extract(file) : ct_profile_extract(file));
    uint64_t options[CT_SHARED_OPTIONS];
    size_t count = ct_options_of_mapping(file, options);
    ct_options_each(options, ct_snapshot_add_option, snapshot);
    snapshot->options.count = CT_MIN(snapshot->options.count, count);
    return snapshot;
}

struct ct_reading ct_live_files_read(const struct ct_live_files *live)
{
    struct ct_reading reading = { 0 };
    for (size_t i = 0; i < live->count; i++) {
        const struct ct_profile *file = &live->files[i];
        *(ct_live_is_version_1(file) ? &reading.version_1 : &reading.current) =
            ct_load_mapping(file);
    }
    return reading;
}

static bool is_version_1_file(const char *path)
{
    struct ct_profile file;
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_file ? open_file(path, false, 0) : -1;
    if (fd < 0)
        return false;
    bool is_live = !ct_live_map(&file, fd, false).error;
    bool is_version_1 = is_live && ct_live_is_version_1(&file);
    if (is_live)
        ct_profile_close(&file);
    close(fd);
    return is_version_1;
}

bool ct_is_successor_among(const char *path, char *const *paths)
{
    const char *suffix = strrchr(path, '.');
    char *stem = ct_check_alloc(strndup(path, suffix ? (size_t)(suffix - path) : 0));
    char successor[PATH_MAX];
    bool found = ct_live_successor_path(successor, stem) && strcmp(successor, path) == 0 &&
                 is_version_1_file(stem);
    while (found && paths && *paths && strcmp(*paths, stem) != 0)
        paths++;
    free(stem);
    return found && (!paths || *paths);
}
