#include "codec/lz4_links.h"

#include "base/os.h"
#include "catalog/abi/lz4.h"

enum { WINDOW = 64 << 10, NEW_LAYOUT = 10904 };

static void record_link(struct ct_call *call, const void *stream, uint64_t history,
                        bool is_adjacent, struct ct_parameter more)
{
    ct_record_parameters(call, CT_PARAMETERS({ CT_KEY_LZ4_STREAM, (uintptr_t)stream },
                                             { CT_KEY_LZ4_HISTORY, CT_MIN(history, WINDOW) },
                                             { CT_KEY_LZ4_IS_ADJACENT, is_adjacent },
                                             { more.key, more.value }));
}

/* A copy may be built with a smaller table. What is read then is wrong, and is only written down.
 */
void ct_lz4_record_fast_link(struct ct_call *call, unsigned version, const void *stream,
                             struct ct_bytes block)
{
    const LZ4_stream_t_internal *inner = stream;
    if (!ct_readable((uintptr_t)&inner->dictionary) || !ct_readable((uintptr_t)&inner->dictSize))
        return;
    bool is_old = version && version < NEW_LAYOUT;
    uint32_t offset = is_old ? (uint32_t)(uintptr_t)inner->dictionary : inner->currentOffset;
    uintptr_t start = (uintptr_t)(is_old ? inner->dictCtx : inner->dictionary);
    uintptr_t end = start + inner->dictSize, block_end = (uintptr_t)block.start + block.size;
    /* In a ring, the block has overwritten the start of the history. */
    if (block_end > start && block_end < end)
        start = block_end;
    record_link(call, stream, end - start, end == (uintptr_t)block.start,
                (struct ct_parameter){ CT_KEY_LZ4_IS_NEW, !offset });
}

void ct_lz4_record_high_link(struct ct_call *call, const void *stream, const void *block)
{
    const LZ4HC_CCtx_internal *inner = stream;
    uint64_t prefix = (uintptr_t)block - (uintptr_t)inner->prefixStart;
    if (call->codec_version && call->codec_version < NEW_LAYOUT)
        prefix -= inner->dictLimit;
    record_link(call, stream, prefix + inner->dictLimit - inner->lowLimit, prefix,
                (struct ct_parameter){ CT_KEY_LZ4_FAVORS_DECODING, inner->favorDecSpeed != 0 });
}

/* A block never refers to more than its stream has, so it is enough to know which that is. */
void ct_lz4_record_decoder_link(struct ct_call *call, const void *stream)
{
    ct_record_parameters(call, CT_PARAMETERS({ CT_KEY_LZ4_STREAM, (uintptr_t)stream }));
}

struct ct_bytes ct_lz4_usable(const void *dictionary, uint64_t size)
{
    return dictionary && size > WINDOW
               ? (struct ct_bytes){ (const char *)dictionary + size - WINDOW, WINDOW }
               : (struct ct_bytes){ dictionary, size };
}
