#include "cli/input/load.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/formats/recording/reader.h"
#include "cli/formats/saved_profile.h"
#include "cli/input/recorded_profile.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "config/options.h"
#include "profile/live.h"
#include "profile/profile.h"
#include "snapshot/extract.h"

#define LARGEST_FILE ((size_t)1 << 30)
static const char standard_input[] = "standard input";
static const char too_large[] = "larger than the limit of 1 GiB";

comptrace_snapshot *ct_load_mapping(const struct ct_profile *profile)
{
    comptrace_snapshot *snapshot = ct_check_alloc(ct_profile_extract(profile));
    uint64_t options[CT_SHARED_OPTIONS];
    ct_profile_current_options(profile, options);
    ct_options_each(options, ct_snapshot_add_option, snapshot);
    return snapshot;
}

void ct_map_live_file(struct ct_profile *profile, const char *path, bool writable)
{
    int fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        ct_fail("%s: %s", path, strerror(errno));
    struct ct_live_result result = ct_live_map(profile, fd, writable);
    if (result.error)
        ct_fail("%s: %s", path, result.cause);
    close(fd);
}

static comptrace_snapshot *load_error(const char *path, const char *cause)
{
    ct_error("%s: %s", path, cause);
    return NULL;
}

static comptrace_snapshot *load_live(const char *path, int fd)
{
    struct ct_profile profile;
    struct ct_live_result result = ct_live_map(&profile, fd, false);
    if (result.error)
        return load_error(path, result.cause);
    comptrace_snapshot *snapshot = ct_load_mapping(&profile);
    ct_profile_close(&profile);
    return snapshot;
}

/* Returns NULL, or what went wrong. It stops at a NUL byte: such a file is not JSON. */
static const char *read_text(int fd, char **bytes, size_t *size)
{
    for (size_t capacity = 0;;) {
        if (*size > LARGEST_FILE)
            return too_large;
        if (*size == capacity) {
            capacity = CT_MIN(CT_MAX(2 * capacity, (size_t)1 << 16), LARGEST_FILE + 1);
            *bytes = ct_check_alloc(realloc(*bytes, capacity));
        }
        ssize_t got = read(fd, *bytes + *size, capacity - *size);
        if (got <= 0)
            return got ? strerror(errno) : NULL;
        *size += (size_t)got;
        if (memchr(*bytes + *size - got, '\0', (size_t)got))
            return NULL;
    }
}

static comptrace_snapshot *load_open_file(const char *path, int fd)
{
    struct stat status;
    if (strcmp(path, standard_input) != 0 && ct_is_recording(fd))
        return ct_profile_of_recording(path);
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size > LARGEST_FILE)
        return load_error(path, too_large);
    char *bytes = NULL, cause[CT_CAUSE_SIZE];
    size_t size = 0, magic_size = strlen(CT_LIVE_MAGIC);
    const char *error = read_text(fd, &bytes, &size);
    comptrace_snapshot *snapshot = NULL;
    if (error)
        load_error(path, error);
    else if (size >= magic_size && memcmp(bytes, CT_LIVE_MAGIC, magic_size) == 0)
        snapshot = load_live(path, fd);
    else if (size >= magic_size && memcmp(bytes, CT_RECORDING_MAGIC, magic_size) == 0)
        load_error(path, "a recording, which is read only from a named file");
    else if (!(snapshot = ct_read_json(bytes, size, cause)))
        load_error(path, cause);
    free(bytes);
    return snapshot;
}

comptrace_snapshot *ct_load(const char *path)
{
    if (strcmp(path, "-") == 0)
        return load_open_file(standard_input, STDIN_FILENO);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return load_error(path, strerror(errno));
    comptrace_snapshot *snapshot = load_open_file(path, fd);
    close(fd);
    return snapshot;
}

comptrace_snapshot *ct_load_merged(char *const *paths, struct ct_symbolizer *symbolizer)
{
    comptrace_snapshot *sum = NULL;
    for (; *paths; paths++) {
        comptrace_snapshot *part = ct_load(*paths);
        if (!part) {
            ct_snapshot_free(sum);
            return NULL;
        }
        sum = ct_merge(sum, part, symbolizer);
    }
    return ct_merge_finish(sum, symbolizer);
}
