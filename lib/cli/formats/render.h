/* Writing a snapshot in a format, to a callback, a descriptor or a file. */
#ifndef CT_CLI_FORMATS_RENDER_H
#define CT_CLI_FORMATS_RENDER_H

#include "export/text.h"
#include "export/text_summary.h"

enum ct_format {
    CT_FORMAT_TEXT,
    CT_FORMAT_JSON,
    CT_FORMAT_FOLDED,
    CT_FORMAT_PPROF,
    CT_FORMAT_HTML,
    CT_FORMAT_SUMMARY
};

/* By enum ct_format, then NULL. */
extern const char *const ct_format_names[];

struct ct_render_options {
    enum ct_format format;
    struct ct_text_style style; /* in a terminal, its width is replaced by the terminal's */
    enum ct_sum folded_value;
    const struct ct_next_step *steps; /* of a summary */
};

/* These return 0 or -errno. */
int ct_render(const comptrace_snapshot *snapshot, struct ct_render_options options,
              comptrace_write_fn write, void *context);
int ct_render_to_fd(const comptrace_snapshot *snapshot, struct ct_render_options options, int fd);
int ct_render_to_file(const comptrace_snapshot *snapshot, struct ct_render_options options,
                      const char *path);

/* To the file, or to stdout if `path` is NULL. Prints an error and returns false on failure. */
bool ct_write_profile(const comptrace_snapshot *snapshot, struct ct_render_options options,
                      const char *path);

#endif
