/* The public calls on snapshots. */
#include <errno.h>

#include "export/json.h"
#include "export/pprof.h"
#include "export/text.h"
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

static void write_text(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    ct_write_text(writer, snapshot, CT_USUAL_STYLE);
}

int comptrace_snapshot_write(const comptrace_snapshot *snapshot, enum comptrace_format format,
                             comptrace_write_fn write, void *context)
{
    static ct_snapshot_format *const formats[] = { [COMPTRACE_TEXT] = write_text,
                                                   [COMPTRACE_JSON] = ct_write_json,
                                                   [COMPTRACE_PPROF] = ct_write_pprof };
    return (unsigned)format < CT_COUNT(formats)
               ? ct_own_snapshot_write(snapshot, formats[format], write, context)
               : -EINVAL;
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
