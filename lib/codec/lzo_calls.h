/* What the wrappers of all lzo's algorithms share. Each call is a block in itself. */
#ifndef CT_CODEC_LZO_CALLS_H
#define CT_CODEC_LZO_CALLS_H

#include "catalog/abi/lzo.h"
#include "codec/wrap.h"

#define CT_LZO_BUFFERS                                                                             \
    const unsigned char *src, lzo_uint size, unsigned char *dst, lzo_uint *dst_size, void *memory
#define CT_LZO_PASS src, size, dst, dst_size, memory

/* It is in lzo.c, which is so taken from the archive too: doctor knows the wrappers by that one. */
unsigned ct_lzo_version(uintptr_t function);

static CT_INLINE bool ct_lzo_enter(struct ct_wrapper_entry *entry,
                                   enum comptrace_direction direction, enum ct_layer layer,
                                   const void *output, lzo_uint size, bool is_cheap)
{
    return ct_enter(entry, (struct ct_call_facts){ CT_LZO, direction, NULL, output, layer,
                                                   .is_small = is_cheap && ct_is_small(size, 0),
                                                   .expected_ns = 100 + 2 * size });
}

static CT_INLINE struct ct_outcome ct_lzo_outcome(int result, const void *src, lzo_uint size,
                                                  const void *dst, const lzo_uint *dst_size)
{
    bool done = result == LZO_E_OK;
    return (struct ct_outcome){ { src, size }, { dst, done ? *dst_size : 0 }, !done };
}

#endif
