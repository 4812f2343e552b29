/* What the wrappers of miniz's two halves, tdefl and tinfl, share. */
#ifndef CT_CODEC_MINIZ_CALLS_H
#define CT_CODEC_MINIZ_CALLS_H

#include "catalog/abi/miniz.h"
#include "codec/wrap.h"

/* A program may have either half without the rest of miniz. */
#pragma weak mz_version
CT_DECLARE_HELPER(mz_version);

CT_VERSION_FROM_TEXT(ct_miniz_version, mz_version)

static CT_INLINE bool ct_miniz_enter(struct ct_wrapper_entry *entry,
                                     enum comptrace_direction direction, const void *context,
                                     enum ct_layer layer)
{
    return ct_enter(entry, (struct ct_call_facts){ CT_MINIZ, direction, context, NULL, layer });
}

/* Stands in for the host's function that takes the output, and counts what it takes. */
struct ct_miniz_sink {
    struct ct_measurement *measurement;
    tdefl_put_buf_func_ptr put;
    void *user;
    uint64_t written;
};

/* That function's time is the host's, so the stopwatch stands still for it. */
static inline int ct_miniz_put(const void *bytes, int size, void *context)
{
    struct ct_miniz_sink *sink = context;
    ct_pause(sink->measurement);
    int taken = sink->put(bytes, size, sink->user);
    ct_resume(sink->measurement);
    sink->written += taken ? (unsigned)size : 0;
    return taken;
}

#endif
