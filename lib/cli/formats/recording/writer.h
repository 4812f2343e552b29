/* Writes a recording's file, which is readable up to its last whole record at every moment. */
#ifndef CT_CLI_FORMATS_RECORDING_WRITER_H
#define CT_CLI_FORMATS_RECORDING_WRITER_H

#include <limits.h>

#include "cli/formats/recording/format.h"
#include "cli/support/buffer.h"

struct ct_record_file {
    int fd, error; /* after the first error, nothing more is written */
    uint64_t size;
    struct ct_buffer unwritten;
    char path[PATH_MAX];
    char draft[PATH_MAX]; /* its name until the first flush; empty after that, and for a pipe */
    bool is_regular;
};

/* With mode 0600. A file of that name stays until ct_record_file_flush. Returns 0 or -errno. */
int ct_record_file_create(struct ct_record_file *file, const char *path);
void ct_record_file_add(struct ct_record_file *file, enum ct_record_type type, const void *body,
                        size_t size);
void ct_record_file_flush(struct ct_record_file *file);
/* Does not flush. Returns the first error. */
int ct_record_file_close(struct ct_record_file *file);

#endif
