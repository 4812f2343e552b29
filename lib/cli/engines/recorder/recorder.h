/* Runs a command, and writes the calls that its processes hand over into a recording. */
#ifndef CT_CLI_ENGINES_RECORDER_RECORDER_H
#define CT_CLI_ENGINES_RECORDER_RECORDER_H

#include "cli/model/tags.h"
#include "cli/symbols/symbolizer.h"
#include "config/options.h"

struct ct_record_options {
    char **argv;
    const char *path;
    uint64_t buffer_size, max_size;
    bool is_sampling; /* stay within max_size by sampling the whole run, and not by stopping */
    bool is_lossless; /* hosts wait while the buffer is full */
    struct ct_config *config; /* what flags have set; the rest is filled in */
    struct ct_tags tags;
};

/* Returns the exit status, or dies of the signal that the command died of. */
int ct_record(const struct ct_record_options *options, struct ct_symbolizer *symbolizer);

#endif
