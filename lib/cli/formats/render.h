/* Writing a snapshot in a format, to a callback, a stream or a file. */
#ifndef CT_CLI_FORMATS_RENDER_H
#define CT_CLI_FORMATS_RENDER_H

#include "export/text.h"

enum ct_format {
    CT_FORMAT_TEXT,
    CT_FORMAT_JSON,
    CT_FORMAT_FOLDED,
    CT_FORMAT_PPROF,
    CT_FORMAT_HTML
};

/* By enum ct_format; NULL. */
extern const char *const ct_format_names[];

struct ct_render_options {
    enum ct_format format;
    struct ct_text_style style; /* its width gives way to a terminal's */
    enum ct_sum folded_value;
};

/* These return 0 or -errno. */
int ct_render(const comptrace_snapshot *snapshot, struct ct_render_options how,
              comptrace_write_fn write, void *context);
int ct_render_to_fd(const comptrace_snapshot *snapshot, struct ct_render_options how, int fd);
int ct_render_to_file(const comptrace_snapshot *snapshot, struct ct_render_options how,
                      const char *path);

#endif
