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
#include "cli/model/tags.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

#define LARGEST_FILE ((size_t)1 << 30)
static const char standard_input[] = "standard input";
static const char too_large[] = "larger than the limit of 1 GiB";

static bool load_live(struct ct_reading *reading, const char *path, int fd)
{
    struct ct_live_files live;
    if (!ct_live_files_open_fd(&live, path, fd))
        return false;
    *reading = ct_live_files_read(&live);
    ct_live_files_close(&live);
    return true;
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

static bool load_open_file(struct ct_reading *reading, const char *path, int fd)
{
    struct stat status;
    if (strcmp(path, standard_input) != 0 && ct_is_recording(fd))
        return (reading->current = ct_profile_of_recording(path)) != NULL;
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size > LARGEST_FILE)
        return ct_error("%s: %s", path, too_large);
    char *bytes = NULL, cause[CT_CAUSE_SIZE];
    size_t size = 0, magic_size = strlen(CT_LIVE_MAGIC);
    const char *error = read_text(fd, &bytes, &size);
    bool loaded;
    if (error)
        loaded = ct_error("%s: %s", path, error);
    else if (size >= magic_size && memcmp(bytes, CT_LIVE_MAGIC, magic_size) == 0)
        loaded = load_live(reading, path, fd);
    else if (size >= magic_size && memcmp(bytes, CT_RECORDING_MAGIC, magic_size) == 0)
        loaded = ct_error("%s: a recording, which is read only from a named file", path);
    else
        loaded = (reading->current = ct_read_json(bytes, size, cause)) != NULL ||
                 ct_error("%s: %s", path, cause);
    free(bytes);
    return loaded;
}

bool ct_load_reading(struct ct_reading *reading, const char *path)
{
    *reading = (struct ct_reading){ 0 };
    if (strcmp(path, "-") == 0)
        return load_open_file(reading, standard_input, STDIN_FILENO);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ct_error("%s: %s", path, strerror(errno));
    bool loaded = load_open_file(reading, path, fd);
    close(fd);
    return loaded;
}

comptrace_snapshot *ct_load(const char *path)
{
    struct ct_reading reading;
    return ct_load_reading(&reading, path) ? ct_reading_sum(reading) : NULL;
}

static comptrace_snapshot *load_merged(char *const *paths, struct ct_symbolizer *symbolizer,
                                       bool labels_with_tags)
{
    comptrace_snapshot *sum = NULL;
    for (char *const *path = paths; *path; path++) {
        if (ct_is_successor_among(*path, paths))
            continue;
        comptrace_snapshot *part = ct_load(*path);
        if (!part) {
            ct_snapshot_free(sum);
            return NULL;
        }
        if (labels_with_tags)
            ct_label_with_tags(part);
        sum = ct_merge(sum, part, symbolizer);
    }
    return ct_merge_finish(sum, symbolizer);
}

comptrace_snapshot *ct_load_merged(char *const *paths, struct ct_symbolizer *symbolizer)
{
    return load_merged(paths, symbolizer, false);
}

comptrace_snapshot *ct_load_merged_by_tags(char *const *paths, struct ct_symbolizer *symbolizer)
{
    return load_merged(paths, symbolizer, true);
}
