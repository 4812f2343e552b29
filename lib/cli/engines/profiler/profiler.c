#include "cli/engines/profiler/profiler.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/engines/scanner/lookout.h"
#include "cli/formats/outcome.h"
#include "cli/input/live_files.h"
#include "cli/launch/environment.h"
#include "cli/launch/foreground.h"
#include "cli/model/merge.h"
#include "cli/support/child.h"
#include "cli/support/messages.h"
#include "profile/writers.h"

static bool can_save(const struct ct_config *config)
{
    if (strcmp(config->output, config->live) == 0)
        return ct_error("%s cannot be both the output and the live file", config->output);
    return ct_can_save(config->output);
}

static bool has_calls(const struct ct_live_files *live)
{
    comptrace_snapshot *snapshot = ct_reading_sum(ct_live_files_read(live));
    bool any = snapshot->totals.count > 0;
    ct_snapshot_free(snapshot);
    return any;
}

/* Others may share a live file that the user named, so only our own can tell. */
static void note_daemons(comptrace_snapshot *snapshot, const struct ct_launch *launch)
{
    int fd = launch->live_folder ? open(launch->live_path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    if (ct_oldest_writer(fd))
        ct_snapshot_add_note(snapshot, CT_UNSEEN_NOTE
                             "later calls of the processes that the command left running. "
                             "Keep a daemon in the foreground, or use `comptrace attach PID`.");
    close(fd);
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
    struct ct_lookout lookout;
    ct_lookout_start(&lookout, &symbolizer->paths);
    if (!ct_run_in_foreground(command, &child, &lookout.chore)) {
        ct_lookout_finish(&lookout, NULL);
    } else {
        comptrace_snapshot *snapshot = ct_reading_sum(ct_live_files_read(&live));
        snapshot->command = ct_snapshot_string(snapshot, ct_base_name(command[0]));
        /* This command's CPU time says nothing about the calls of earlier ones. */
        snapshot->cpu_ns = holds_earlier_calls ? 0 : child.cpu_ns;
        ct_lookout_finish(&lookout, snapshot);
        ct_apply_tags(tags, snapshot);
        if (launch.note)
            ct_snapshot_add_note(snapshot, launch.note);
        note_daemons(snapshot, &launch);
        if (!snapshot->totals.count)
            ct_explain_empty_profile(snapshot, command[0]);
        snapshot = ct_symbolized(snapshot, symbolizer);
        is_unsaved =
            !ct_save_and_summarise(snapshot, symbolizer, config->output, child.pid,
                                   (struct ct_origin){ .command = command, .config = config });
        if (is_unsaved)
            ct_notice("the profile is kept in %s; `comptrace report` reads it", launch.live_path);
        ct_snapshot_free(snapshot);
    }
    ct_live_files_close(&live);
    ct_launch_clean_up(&launch, is_unsaved);
    int status = ct_exit_like(&child);
    return !status && is_unsaved ? CT_EXIT_BAD_INPUT : status;
}
