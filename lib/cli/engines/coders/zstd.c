#include <stdlib.h>
#include <zdict.h>
#include <zstd.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum { DESCRIPTOR = 4, CHECKSUM_BIT = 4, MOST_WORKERS = 64, LARGEST_WINDOW_LOG = 31 };

/* Loading a dictionary is slow, so each half keeps the last one loaded. */
struct state {
    ZSTD_CCtx *encoder;
    ZSTD_DCtx *decoder;
    const void *dictionary;
    int32_t level;
};

static struct state *state_in(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(struct state)));
}

static bool start_encoder(void **held, const struct ct_recipe *recipe)
{
    struct state *state = state_in(held);
    ZSTD_CCtx *context = state->encoder =
        state->encoder ? state->encoder : ct_check_alloc(ZSTD_createCCtx());
    const struct ct_recorded_call *like = &recipe->like;
    bool has_header = ct_head_is(recipe, "\x28\xb5\x2f\xfd", 4) && like->head_size > DESCRIPTOR;
    unsigned long long size =
        has_header ? ZSTD_getFrameContentSize(like->head, like->head_size) : ZSTD_CONTENTSIZE_ERROR;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ct_level_in(recipe));
    ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, CT_MIN(like->workers, MOST_WORKERS));
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag,
                           has_header && like->head[DESCRIPTOR] & CHECKSUM_BIT);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, size != ZSTD_CONTENTSIZE_UNKNOWN);
    if (ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, like->window_log)))
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 0);
    if (size < ZSTD_CONTENTSIZE_ERROR && !recipe->is_whole)
        ZSTD_CCtx_setPledgedSrcSize(context, size);
    if (state->dictionary != recipe->dictionary ||
        (recipe->dictionary && state->level != like->level))
        ZSTD_CCtx_loadDictionary(context, recipe->dictionary, recipe->dictionary_size);
    state->dictionary = recipe->dictionary;
    state->level = like->level;
    return true;
}

static enum ct_progress encode(void *held, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    ZSTD_CCtx *context = ((struct state *)held)->encoder;
    ZSTD_inBuffer in = { io->input, io->input_left, 0 };
    ZSTD_outBuffer out = { io->output, io->output_left, 0 };
    /* A stream that is ended in its first call would go by that call's size. */
    bool is_size_unknown = !recipe->is_whole && recipe->like.head_size &&
                           ZSTD_getFrameContentSize(recipe->like.head, recipe->like.head_size) ==
                               ZSTD_CONTENTSIZE_UNKNOWN;
    if (is_size_unknown && flush == CT_FINISH)
        ZSTD_compressStream2(context, &out, &(ZSTD_inBuffer){ 0 }, ZSTD_e_continue);
    size_t left = ZSTD_compressStream2(context, &out, &in,
                                       flush == CT_FINISH ? ZSTD_e_end
                                       : flush            ? ZSTD_e_flush
                                                          : ZSTD_e_continue);
    ct_io_advance(io, in.pos, out.pos);
    return ZSTD_isError(left) ? CT_BROKEN : io->input_left || (flush && left) ? CT_GO_ON : CT_DONE;
}

static bool start_decoder(void **held, const struct ct_recipe *recipe)
{
    struct state *state = state_in(held);
    ZSTD_DCtx *context = state->decoder =
        state->decoder ? state->decoder : ct_check_alloc(ZSTD_createDCtx());
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    if (state->dictionary != recipe->dictionary)
        ZSTD_DCtx_loadDictionary(context, recipe->dictionary, recipe->dictionary_size);
    state->dictionary = recipe->dictionary;
    return true;
}

static enum ct_progress decode(void *held, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)flush;
    ZSTD_inBuffer in = { io->input, io->input_left, 0 };
    ZSTD_outBuffer out = { io->output, io->output_left, 0 };
    size_t left = ZSTD_decompressStream(((struct state *)held)->decoder, &out, &in);
    ct_io_advance(io, in.pos, out.pos);
    /* One call may take several frames. */
    return ZSTD_isError(left)                             ? CT_BROKEN
           : left || (recipe->is_whole && io->input_left) ? CT_GO_ON
                                                          : CT_DONE;
}

static void release(void *held)
{
    struct state *state = held;
    ZSTD_freeCCtx(state->encoder);
    ZSTD_freeDCtx(state->decoder);
    free(state);
}

static size_t train(void *dictionary, size_t capacity, const void *samples, const size_t *sizes,
                    unsigned count)
{
    size_t size = ZDICT_trainFromBuffer(dictionary, capacity, samples, sizes, count);
    return ZDICT_isError(size) ? 0 : size;
}

const struct ct_coder ct_zstd_coder = { .train = train,
                                        .encoder = { start_encoder, encode, release },
                                        .decoder = { start_decoder, decode, release },
                                        .needs_head = true,
                                        .lowest_level = -131072,
                                        .usual_level = 3,
                                        .highest_level = 22,
                                        .useful_levels = { -5, -1, 1, 2, 3, 4, 6, 9, 12, 16, 19 } };
