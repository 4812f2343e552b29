#include "cli/formats/outcome.h"

#include <errno.h>
#include <limits.h>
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

void ct_print_summary(const comptrace_snapshot *snapshot, char *const *paths,
                      struct ct_origin origin)
{
    struct ct_arena arena = { 0 };
    struct ct_render_options options = { .format = CT_FORMAT_SUMMARY,
                                         .style.width = CT_SUMMARY_WIDTH,
                                         .steps = ct_next_steps(&arena, snapshot, paths, origin) };
    ct_render_to_fd(snapshot, options, STDERR_FILENO);
    ct_arena_free(&arena);
}

static char *without_working_directory(char *path)
{
    char *directory = getcwd(NULL, 0);
    size_t length = directory ? strlen(directory) : 0;
    bool inside = length && strncmp(path, directory, length) == 0 && path[length] == '/';
    free(directory);
    /* A name that starts with a dash would be taken for a flag. */
    return inside && path[length + 1] != '-' ? path + length + 1 : path;
}

static void tell_saved(const char *path)
{
    const size_t room = CT_SUMMARY_WIDTH - strlen("comptrace: saved ");
    const char *end = path;
    if (ct_terminal_measure(path) > room)
        while (ct_terminal_measure(end) > room - strlen("..."))
            ct_utf8_next(&end);
    ct_notice("saved %s%s", end == path ? "" : "...", end);
}

bool ct_save_and_summarise(comptrace_snapshot *snapshot, struct ct_symbolizer *symbolizer,
                           const char *output, pid_t pid, struct ct_origin origin)
{
    char path[PATH_MAX];
    int error = ct_file_name_for_process(path, output, pid, false);
    if (!error)
        error = ct_render_to_file(snapshot, (struct ct_render_options){ .format = CT_FORMAT_JSON },
                                  path);
    char *saved[] = { error ? NULL : without_working_directory(path), NULL };
    ct_advise_on_debug_files(snapshot, symbolizer);
    ct_print_summary(snapshot, saved, origin);
    if (error)
        return ct_error("cannot write %s: %s", path, strerror(-error));
    tell_saved(saved[0]);
    return true;
}
