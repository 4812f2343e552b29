#include "cli/formats/render.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/os.h"
#include "cli/formats/folded.h"
#include "cli/formats/pages/report_page.h"
#include "cli/support/output.h"
#include "export/json.h"
#include "export/pprof.h"

const char *const ct_format_names[] = {
    "text", "json", "folded", "pprof", "html", "summary", NULL
};

int ct_render(const comptrace_snapshot *snapshot, struct ct_render_options options,
              comptrace_write_fn write, void *context)
{
    struct ct_writer writer;
    ct_writer_start(&writer, write, context);
    switch (options.format) {
    case CT_FORMAT_TEXT:
        ct_write_text(&writer, snapshot, options.style);
        break;
    case CT_FORMAT_JSON:
        ct_write_json(&writer, snapshot);
        break;
    case CT_FORMAT_FOLDED:
        ct_write_folded(&writer, snapshot, options.folded_value, options.style.frame_limit != 0);
        break;
    case CT_FORMAT_PPROF:
        ct_write_pprof(&writer, snapshot);
        break;
    case CT_FORMAT_HTML:
        ct_write_html(&writer, snapshot);
        break;
    case CT_FORMAT_SUMMARY:
        ct_write_summary(&writer, snapshot, options.style.width, options.steps);
        break;
    }
    return ct_writer_finish(&writer);
}

static int write_to_descriptor(void *fd, const char *bytes, size_t size)
{
    return ct_write_all(*(const int *)fd, bytes, size);
}

int ct_render_to_fd(const comptrace_snapshot *snapshot, struct ct_render_options options, int fd)
{
    struct winsize terminal;
    if (ioctl(fd, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col)
        options.style.width = terminal.ws_col;
    return ct_render(snapshot, options, write_to_descriptor, &fd);
}

int ct_render_to_file(const comptrace_snapshot *snapshot, struct ct_render_options options,
                      const char *path)
{
    struct ct_file file;
    int error = ct_file_begin(&file, path);
    return error ? error : ct_file_finish(&file, ct_render_to_fd(snapshot, options, file.fd));
}

bool ct_write_profile(const comptrace_snapshot *snapshot, struct ct_render_options options,
                      const char *path)
{
    int error = path ? ct_render_to_file(snapshot, options, path)
                     : ct_render_to_fd(snapshot, options, STDOUT_FILENO);
    return ct_check_write(error, path);
}
