/*
 * lz4's linked blocks. What a block compresses to depends on the stream's tables, on how much of
 * the earlier input is left, and on whether that ends where the block starts. So a chain copies
 * each block to such a place. Only lz4.c includes this, since only that is built if lz4 is there.
 */
#ifndef CT_CLI_ENGINES_CODERS_LZ4_CHAIN_H
#define CT_CLI_ENGINES_CODERS_LZ4_CHAIN_H

#include <lz4.h>
#include <lz4hc.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/buffer.h"
#include "cli/support/memory.h"

enum { LOWEST_HC_LEVEL = 3, WINDOW = 64 << 10, SPARE_ROOM = 4 * WINDOW };

struct segment {
    char *bytes;
    size_t size, capacity;
};

struct chain {
    struct ct_buffer input; /* for decoders: the end of all so far, with the current block */
    size_t block_size;
    LZ4_stream_t *fast; /* an encoder has one of these two */
    LZ4_streamHC_t *high;
    /* Runs of adjacent blocks. lz4 can refer to the current one and to the one before it. */
    struct segment current, earlier, unused;
};

static inline bool uses_hc(const struct ct_coder_settings *settings)
{
    int level = ct_level_of(settings);
    return level >= LOWEST_HC_LEVEL || (level > 0 && ct_function_contains(settings, "HC"));
}

static inline void begin_segment(struct chain *chain, size_t size)
{
    struct segment next = chain->unused;
    if (next.capacity < size + SPARE_ROOM) {
        free(next.bytes);
        next.bytes = ct_check_alloc(malloc(next.capacity = size + SPARE_ROOM));
    }
    next.size = 0;
    chain->unused = chain->earlier;
    chain->earlier = chain->current;
    chain->current = next;
}

static inline void add_to_segment(struct segment *segment, const char *bytes, size_t size)
{
    memcpy(segment->bytes + segment->size, bytes, size);
    segment->size += size;
}

/* Leaves the stream with only so much history, at this place. Returns how much it had of that. */
static inline size_t move_history(struct chain *chain, char *place, size_t size)
{
    return (size_t)(chain->high ? LZ4_saveDictHC(chain->high, place, (int)size)
                                : LZ4_saveDict(chain->fast, place, (int)size));
}

static inline void load_dictionary(struct chain *chain, const struct ct_coder_settings *settings,
                                   const char *bytes, int size)
{
    if (chain->high)
        LZ4_loadDictHC(chain->high, bytes, size);
#if LZ4_VERSION_NUMBER >= 11000
    else if (ct_way_of(settings) == CT_WAY_LOADED_SLOWLY)
        LZ4_loadDictSlow(chain->fast, bytes, size);
#endif
    else
        LZ4_loadDict(chain->fast, bytes, size);
    (void)settings;
}

static inline void restart_encoder(struct chain *chain, const struct ct_coder_settings *settings,
                                   size_t size)
{
    if (uses_hc(settings) != (chain->high != NULL) || (!chain->high && !chain->fast)) {
        LZ4_freeStream(chain->fast);
        LZ4_freeStreamHC(chain->high);
        chain->high = uses_hc(settings) ? ct_check_alloc(LZ4_createStreamHC()) : NULL;
        chain->fast = chain->high ? NULL : ct_check_alloc(LZ4_createStream());
    }
    if (chain->high)
        LZ4_resetStreamHC(chain->high, ct_level_of(settings));
    else if (ct_parameter_or(settings->parameters, CT_KEY_LZ4_IS_NEW, true))
        LZ4_resetStream(chain->fast);
    else
        LZ4_loadDict(chain->fast, NULL, 0);
    begin_segment(chain, size);
    size_t kept = CT_MIN(settings->dictionary_size, WINDOW);
    if (!kept)
        return;
    add_to_segment(&chain->current,
                   (const char *)settings->dictionary + settings->dictionary_size - kept, kept);
    load_dictionary(chain, settings, chain->current.bytes, (int)kept);
}

/* The program's next input may have overwritten some of it, as in a ring. */
static inline void limit_history(struct chain *chain, size_t history, bool is_adjacent)
{
    struct segment *current = &chain->current;
    if (history >= WINDOW)
        return;
    if (history <= current->size) {
        move_history(chain, current->bytes + current->size - history, history);
    } else if (chain->high && is_adjacent && current->size) {
        /* No function does this. */
        LZ4HC_CCtx_internal *inner = &chain->high->internal_donotuse;
        size_t earlier = CT_MIN(history - current->size, inner->dictLimit - inner->lowLimit);
#if LZ4_VERSION_NUMBER >= 10904
        inner->dictStart += inner->dictLimit - earlier - inner->lowLimit;
#endif
        inner->lowLimit = inner->dictLimit - (unsigned)earlier;
    }
}

static inline void place_block(struct chain *chain, const struct ct_coder_settings *settings,
                               const char *bytes, size_t size)
{
    uint64_t history = ct_parameter_or(settings->parameters, CT_KEY_LZ4_HISTORY, 0);
    bool is_adjacent = ct_parameter_or(settings->parameters, CT_KEY_LZ4_IS_ADJACENT, false);
    bool has_stream = uses_hc(settings) ? chain->high != NULL : chain->fast != NULL;
    if (!history || !has_stream || settings->dictionary)
        restart_encoder(chain, settings, size);
    if (history)
        limit_history(chain, history, is_adjacent);
    if (chain->current.size && !is_adjacent) {
        begin_segment(chain, size);
    } else if (chain->current.capacity - chain->current.size <= size) {
        begin_segment(chain, size);
        chain->current.size = move_history(chain, chain->current.bytes, WINDOW);
    }
    add_to_segment(&chain->current, bytes, size);
}

static inline void link_block(void **slot, const struct ct_coder_settings *settings,
                              const char *bytes, size_t size)
{
    struct chain *chain = *slot = *slot ? *slot : ct_check_alloc(calloc(1, sizeof *chain));
    struct ct_buffer *input = &chain->input;
    if (settings->dictionary)
        ct_buffer_add(input, settings->dictionary, settings->dictionary_size);
    if (input->size > SPARE_ROOM) {
        memmove(input->bytes, input->bytes + input->size - WINDOW, WINDOW);
        input->size = WINDOW;
    }
    ct_buffer_add(input, bytes, chain->block_size = size);
    if (settings->call.direction == COMPTRACE_COMPRESS || settings->is_level_replaced)
        place_block(chain, settings, bytes, size);
}

static inline int encode_linked_block(struct chain *chain, const struct ct_coder_settings *settings,
                                      char *output, int room)
{
    if (!chain->current.bytes || chain->current.size < chain->block_size)
        return 0;
    const char *block = chain->current.bytes + chain->current.size - chain->block_size;
    int size = (int)chain->block_size, level = ct_level_of(settings);
    if (!chain->high)
        return LZ4_compress_fast_continue(chain->fast, block, output, size, room, 1 - level);
    chain->high->internal_donotuse.compressionLevel = (short)level;
    chain->high->internal_donotuse.favorDecSpeed =
        (int8_t)(ct_parameter_or(settings->parameters, CT_KEY_LZ4_FAVORS_DECODING, 0) != 0);
    return LZ4_compress_HC_continue(chain->high, block, output, size, room);
}

/* What came before the current block. */
static inline const char *history_of(const struct chain *chain, size_t *size)
{
    *size = chain->input.size - chain->block_size;
    return chain->input.bytes;
}

static inline void free_chain(void *opaque)
{
    struct chain *chain = opaque;
    if (!chain)
        return;
    LZ4_freeStream(chain->fast);
    LZ4_freeStreamHC(chain->high);
    free(chain->input.bytes);
    free(chain->current.bytes);
    free(chain->earlier.bytes);
    free(chain->unused.bytes);
    free(chain);
}

#endif
