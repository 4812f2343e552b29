/* The public calls on snapshots. */
#include <errno.h>

#include "process/own_snapshot.h"

comptrace_snapshot *comptrace_snapshot_take(void)
{
    return ct_own_snapshot_take();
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

int comptrace_snapshot_write(const comptrace_snapshot *snapshot, enum comptrace_format format,
                             comptrace_write_fn write, void *context)
{
    return ct_own_snapshot_write(snapshot, format, CT_USUAL_STYLE, write, context);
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
