#include "cli/formats/outcome.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/formats/render.h"
#include "cli/model/missing_names.h"
#include "cli/support/messages.h"

bool ct_can_save(const char *output)
{
    char path[PATH_MAX];
    struct ct_file file;
    struct stat status;
    int error = ct_file_name_for_process(path, output, getpid(), false);
    /* Opening a named pipe and closing it again would end its reader. */
    if (!error && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true;
    if (!error && !(error = ct_file_begin(&file, path)))
        ct_file_finish(&file, -ECANCELED);
    return !error || ct_error("cannot write %s: %s", path, strerror(-error));
}

struct ct_outcome ct_save_outcome(const comptrace_snapshot *snapshot, const char *output, pid_t pid)
{
    struct ct_outcome outcome;
    outcome.error = ct_file_name_for_process(outcome.path, output, pid, false);
    if (!outcome.error)
        outcome.error = ct_render_to_file(
            snapshot, (struct ct_render_options){ .format = CT_FORMAT_JSON }, outcome.path);
    return outcome;
}

void ct_print_summary(comptrace_snapshot *snapshot, struct ct_symbolizer *symbolizer)
{
    ct_advise_on_debug_files(snapshot, symbolizer);
    ct_render_to_fd(snapshot, (struct ct_render_options){ .style = CT_BRIEF_STYLE }, STDERR_FILENO);
}

static const char *without_working_directory(const char *path)
{
    char *directory = getcwd(NULL, 0);
    size_t length = directory ? strlen(directory) : 0;
    bool inside = length && strncmp(path, directory, length) == 0 && path[length] == '/';
    free(directory);
    return inside ? path + length + 1 : path;
}

bool ct_tell_outcome(const struct ct_outcome *outcome)
{
    fputc('\n', stderr);
    if (outcome->error)
        return ct_error("cannot write %s: %s", outcome->path, strerror(-outcome->error));
    ct_notice("saved %s", without_working_directory(outcome->path));
    return true;
}
