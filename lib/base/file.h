/* Files that appear whole or not at all. */
#ifndef CT_BASE_FILE_H
#define CT_BASE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct ct_file {
    int fd;
    char path[PATH_MAX];
    char draft[PATH_MAX]; /* empty when `path` is written directly */
};

/* Replaces each %p by the id. Without one, a forked child appends it. Returns 0 or -errno. */
int ct_file_name_for_process(char path[PATH_MAX], const char *pattern, pid_t pid, bool forked);

/* Creates a new file with a hidden name beside `path`. Returns its descriptor or -errno. */
int ct_file_create_draft(const char *path, mode_t mode, char draft[PATH_MAX]);

/*
 * Starts replacing `path`. A pipe or a device is written directly; a symbolic link is followed.
 * Like the others, returns 0 or -errno.
 */
int ct_file_begin(struct ct_file *file, const char *path);
/* A comptrace_write_fn over a struct ct_file. */
int ct_file_write(void *file, const char *bytes, size_t size);
/* Puts the file in place if `error` is 0, and discards it otherwise. Returns the first error. */
int ct_file_finish(struct ct_file *file, int error);

#endif
