#include "cli/engines/profiler/profiler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/formats/render.h"
#include "cli/input/live_files.h"
#include "cli/launch/environment.h"
#include "cli/launch/foreground.h"
#include "cli/model/merge.h"
#include "cli/model/missing_names.h"
#include "cli/support/child.h"
#include "cli/support/messages.h"

/* Checked first, so that the command's work is not wasted. */
static bool can_save(const struct ct_config *config)
{
    char path[PATH_MAX];
    struct ct_file file;
    struct stat status;
    if (strcmp(config->output, config->live) == 0)
        return ct_error("%s cannot be both the output and the live file", config->output);
    int error = ct_file_name_for_process(path, config->output, getpid(), false);
    /* Opening a named pipe and closing it again would end its reader. */
    if (!error && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true;
    if (!error && !(error = ct_file_begin(&file, path)))
        ct_file_finish(&file, -ECANCELED);
    return !error || ct_error("cannot write %s: %s", path, strerror(-error));
}

static bool has_calls(const struct ct_live_files *live)
{
    comptrace_snapshot *snapshot = ct_reading_sum(ct_live_files_read(live));
    bool any = snapshot->totals.count > 0;
    ct_snapshot_free(snapshot);
    return any;
}

static const char *without_working_directory(const char *path)
{
    char *directory = getcwd(NULL, 0);
    size_t length = directory ? strlen(directory) : 0;
    bool inside = length && strncmp(path, directory, length) == 0 && path[length] == '/';
    free(directory);
    return inside ? path + length + 1 : path;
}

/* `output` may hold %p, for the command's process id. Returns whether the profile was saved. */
static bool save_and_summarise(comptrace_snapshot *snapshot, struct ct_symbolizer *symbolizer,
                               const char *output, pid_t pid)
{
    char path[PATH_MAX];
    int error = ct_file_name_for_process(path, output, pid, false);
    if (!error)
        error = ct_render_to_file(snapshot, (struct ct_render_options){ .format = CT_FORMAT_JSON },
                                  path);
    ct_advise_on_debug_files(snapshot, symbolizer);
    ct_render_to_fd(snapshot, (struct ct_render_options){ .style = CT_BRIEF_STYLE }, STDERR_FILENO);
    fputc('\n', stderr);
    if (error)
        ct_error("cannot write %s: %s", path, strerror(-error));
    else
        ct_notice("saved %s", without_working_directory(path));
    return !error;
}

int ct_profile_command(char **command, const struct ct_config *config, const struct ct_tags *tags,
                       struct ct_symbolizer *symbolizer)
{
    ct_block_signals();
    struct ct_launch launch = { 0 };
    struct ct_live_files live;
    if (!can_save(config) || !ct_launch_prepare(&launch, config) ||
        !ct_live_files_open(&live, launch.live_path, false)) {
        ct_launch_clean_up(&launch, false);
        return CT_EXIT_BAD_INPUT;
    }

    bool holds_earlier_calls = config->live[0] && has_calls(&live), is_unsaved = false;
    struct ct_child child;
    if (ct_run_in_foreground(command, &child)) {
        comptrace_snapshot *snapshot = ct_reading_sum(ct_live_files_read(&live));
        snapshot->command = ct_snapshot_string(snapshot, ct_base_name(command[0]));
        /* This command's CPU time says nothing about the calls of earlier ones. */
        snapshot->cpu_ns = holds_earlier_calls ? 0 : child.cpu_ns;
        ct_apply_tags(tags, snapshot);
        if (launch.note)
            ct_snapshot_add_note(snapshot, launch.note);
        if (!snapshot->totals.count)
            ct_explain_empty_profile(snapshot, command[0]);
        snapshot = ct_symbolized(snapshot, symbolizer);
        is_unsaved = !save_and_summarise(snapshot, symbolizer, config->output, child.pid);
        if (is_unsaved)
            ct_notice("the profile is kept in %s; `comptrace report` reads it", launch.live_path);
        ct_snapshot_free(snapshot);
    }
    ct_live_files_close(&live);
    ct_launch_clean_up(&launch, is_unsaved);
    int status = ct_exit_like(&child);
    return !status && is_unsaved ? CT_EXIT_BAD_INPUT : status;
}
