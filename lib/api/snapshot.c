#include "api/snapshot.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/maths.h"
#include "base/os.h"
#include "base/warning.h"
#include "export/json.h"
#include "export/pprof.h"
#include "export/text.h"
#include "process/start.h"
#include "snapshot/extract.h"

comptrace_snapshot *comptrace_snapshot_take(void)
{
    const struct ct_profile *profile = ct_start();
    int saved_errno = errno;
    struct ct_float_state float_state = ct_float_enter();
    comptrace_snapshot *snapshot = profile ? ct_profile_extract(profile) : NULL;
    ct_float_restore(float_state);
    if (snapshot) {
        uint64_t options[CT_SHARED_OPTIONS];
        ct_current_options(profile, options);
        ct_options_each(options, ct_snapshot_add_option, snapshot);
        /* A live profile is not this process's alone. */
        if (!profile->is_live) {
            uint64_t at_reset = CT_LOAD(ct_process->cpu_ns_at_reset);
            snapshot->command = ct_snapshot_string(snapshot, ct_process->program);
            snapshot->cpu_ns = ct_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - at_reset;
        }
    }
    errno = saved_errno;
    return snapshot;
}

void comptrace_snapshot_free(comptrace_snapshot *snapshot)
{
    ct_snapshot_free(snapshot);
}

const struct comptrace_total *comptrace_snapshot_total(const comptrace_snapshot *snapshot,
                                                       size_t index)
{
    return snapshot && index < snapshot->totals.count ? snapshot->totals.items[index] : NULL;
}

const struct comptrace_site *comptrace_snapshot_site(const comptrace_snapshot *snapshot,
                                                     size_t index)
{
    return snapshot && index < snapshot->sites.count ? snapshot->sites.items[index] : NULL;
}

static int write_styled(const comptrace_snapshot *snapshot, enum comptrace_format format,
                        struct ct_text_style style, comptrace_write_fn write, void *context)
{
    if (!snapshot || !write || (unsigned)format > COMPTRACE_PPROF)
        return -EINVAL;
    int saved_errno = errno;
    struct ct_float_state float_state = ct_float_enter();
    struct ct_writer writer;
    ct_writer_start(&writer, write, context);
    if (format == COMPTRACE_JSON)
        ct_write_json(&writer, snapshot);
    else if (format == COMPTRACE_PPROF)
        ct_write_pprof(&writer, snapshot);
    else
        ct_write_text(&writer, snapshot, style);
    int error = ct_writer_finish(&writer);
    ct_float_restore(float_state);
    errno = saved_errno;
    return error;
}

int comptrace_snapshot_write(const comptrace_snapshot *snapshot, enum comptrace_format format,
                             comptrace_write_fn write, void *context)
{
    return write_styled(snapshot, format, CT_USUAL_STYLE, write, context);
}

int comptrace_snapshot_print(const comptrace_snapshot *snapshot, enum comptrace_format format,
                             FILE *file)
{
    int saved_errno = errno;
    int error = file ? comptrace_snapshot_write(snapshot, format, ct_stdio_write, file) : -EINVAL;
    if (!error && fflush(file) != 0)
        error = -errno;
    errno = saved_errno;
    return error;
}

static void save(const comptrace_snapshot *snapshot, const char *pattern)
{
    static char path[PATH_MAX];
    static struct ct_file file;
    int error = ct_file_name_for_process(path, pattern, ct_process->pid, ct_process->forked);
    if (!error)
        error = ct_file_begin(&file, path);
    if (!error)
        error = ct_file_finish(&file, snapshot ? comptrace_snapshot_write(snapshot, COMPTRACE_JSON,
                                                                          ct_file_write, &file)
                                               : -ENOMEM);
    if (error)
        CT_WARN("cannot write the profile to ", path, ": ", ct_error_text(error), ".");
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
        comptrace_snapshot *snapshot = comptrace_snapshot_take();
        if (config->output[0])
            save(snapshot, config->output);
        else
            write_styled(snapshot, COMPTRACE_TEXT, CT_BRIEF_STYLE, ct_stderr_write, NULL);
        comptrace_snapshot_free(snapshot);
        ct_host_state_restore(host_state);
    }
    if (locked)
        pthread_mutex_unlock(&process->config_lock);
}
