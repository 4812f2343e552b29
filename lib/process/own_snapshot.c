#include "process/own_snapshot.h"

#include <errno.h>

#include "base/clock.h"
#include "base/maths.h"
#include "process/seccomp.h"
#include "process/start.h"
#include "snapshot/extract.h"

void ct_reset(struct ct_profile *profile)
{
    /* A forked child comes here too. Without a reading, no share of its CPU time is given. */
    uint64_t cpu_ns = ct_cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    CT_STORE(ct_process->cpu_ns_at_reset, cpu_ns ? cpu_ns : UINT64_MAX);
    ct_profile_reset(profile);
}

comptrace_snapshot *ct_own_snapshot_take(void)
{
    const struct ct_profile *profile = ct_start();
    int saved_errno = errno;
    struct ct_float_state float_state = ct_float_enter();
    comptrace_snapshot *snapshot = profile ? ct_profile_extract(profile) : NULL;
    ct_float_restore(float_state);
    if (snapshot) {
        uint64_t options[CT_SHARED_OPTIONS];
        ct_profile_current_options(profile, options);
        ct_options_each(options, ct_snapshot_add_option, snapshot);
        /* A live profile is not this process's alone. */
        if (!profile->is_live) {
            uint64_t at_reset = CT_LOAD(ct_process->cpu_ns_at_reset);
            snapshot->command = ct_snapshot_string(snapshot, ct_process->program);
            uint64_t cpu_ns = ct_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
            snapshot->cpu_ns = cpu_ns > at_reset ? cpu_ns - at_reset : 0;
        }
    }
    errno = saved_errno;
    return snapshot;
}

int ct_own_snapshot_write_with(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                               ct_snapshot_format *format, comptrace_write_fn write, void *context)
{
    if (!snapshot || !write)
        return -EINVAL;
    int saved_errno = errno;
    struct ct_float_state float_state = ct_float_enter();
    ct_writer_start(writer, write, context);
    format(writer, snapshot);
    int error = ct_writer_finish(writer);
    ct_float_restore(float_state);
    errno = saved_errno;
    return error;
}

int ct_own_snapshot_write(const comptrace_snapshot *snapshot, ct_snapshot_format *format,
                          comptrace_write_fn write, void *context)
{
    struct ct_writer writer;
    return ct_own_snapshot_write_with(&writer, snapshot, format, write, context);
}
