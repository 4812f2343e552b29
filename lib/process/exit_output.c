#include "process/exit_output.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/os.h"
#include "base/warning.h"
#include "export/json.h"
#include "export/text_summary.h"
#include "process/own_snapshot.h"
#include "process/process.h"

/* Large things are static here, since exit may be called on a small stack. */
static struct ct_writer exit_writer;

static void save(const comptrace_snapshot *snapshot, const char *pattern)
{
    static char path[PATH_MAX];
    static struct ct_file file;
    int error = ct_file_name_for_process(path, pattern, ct_process->pid, ct_process->forked);
    if (!error)
        error = ct_file_begin(&file, path);
    if (!error) {
        error = snapshot ? ct_own_snapshot_write_with(&exit_writer, snapshot, ct_write_json,
                                                      ct_file_write, &file)
                         : -ENOMEM;
        error = ct_file_finish(&file, error);
    }
    if (error)
        CT_WARN("cannot write the profile to ", path, ": ", ct_error_text(error), ".");
}

static void write_summary(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    static const struct ct_next_step steps[] = { { CT_ALWAYS, "comptrace run -- COMMAND",
                                                   "names the functions, and saves the profile" },
                                                 { 0 } };
    ct_write_summary(writer, snapshot, CT_SUMMARY_WIDTH, steps);
}

void ct_write_at_exit(void *unused)
{
    (void)unused;
    struct ct_process *process = ct_process;
    const struct ct_config *config = &process->config;
    if (!CT_LOAD(process->saw_call))
        return;
    /* Only tried: exit may come from a signal handler that interrupted comptrace_ctl. */
    bool locked = pthread_mutex_trylock(&process->config_lock) == 0;
    bool wanted = config->output[0] || (process->preloaded && !config->live[0]);
    /* A child that no fork handler ran in holds its parent's figures. */
    if (wanted && getpid() == process->pid) {
        struct ct_host_state host_state = ct_host_state_save();
        comptrace_snapshot *snapshot = ct_own_snapshot_take();
        if (config->output[0])
            save(snapshot, config->output);
        else
            ct_own_snapshot_write_with(&exit_writer, snapshot, write_summary, ct_stderr_write,
                                       NULL);
        ct_snapshot_free(snapshot);
        ct_host_state_restore(host_state);
    }
    if (locked)
        pthread_mutex_unlock(&process->config_lock);
}
