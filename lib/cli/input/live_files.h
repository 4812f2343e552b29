/*
 * The files behind a live path. That is one file, except in a rolling deploy: then the path is a
 * file of version 1, and newer processes write to its successor (see ct_live_attach).
 */
#ifndef CT_CLI_INPUT_LIVE_FILES_H
#define CT_CLI_INPUT_LIVE_FILES_H

#include <sys/stat.h>

#include "cli/model/change.h"

struct ct_live_files {
    struct ct_profile files[CT_FILES_PER_PATH]; /* the oldest first */
    size_t count;
    bool writable;
    struct stat first_status;
    char successor[PATH_MAX]; /* empty if there can be none */
};

/* These three print an error and return false on failure, and nothing is then left open. */
bool ct_live_files_open(struct ct_live_files *live, const char *path, bool writable);
/* For reading, when `path` is already open as `fd`. */
bool ct_live_files_open_fd(struct ct_live_files *live, const char *path, int fd);
/* Adds the successor, if it has appeared since. */
bool ct_live_files_refresh(struct ct_live_files *live);

void ct_live_files_close(struct ct_live_files *live);

/* What they hold now. */
struct ct_reading ct_live_files_read(const struct ct_live_files *live);

/* For one mapped file of either version: what it holds now, with its options. */
comptrace_snapshot *ct_load_mapping(const struct ct_profile *file);
/* Its options in force. Returns how many of them its version has. */
size_t ct_options_of_mapping(const struct ct_profile *file, uint64_t values[CT_SHARED_OPTIONS]);

/*
 * Whether `path` is the successor of one of `paths`, and so would be counted twice. The list ends
 * in NULL. If it is NULL, it stands for all the files of the folder.
 */
bool ct_is_successor_among(const char *path, char *const *paths);

#endif
