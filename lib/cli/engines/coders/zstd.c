#include <stdlib.h>
#include <zdict.h>
#include <zstd.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum { DESCRIPTOR = 4, CHECKSUM_BIT = 4, MAX_WORKERS = 64, LARGEST_WINDOW_LOG = 31 };

/* Loading a dictionary is slow, so an encoder or decoder keeps its last one loaded. */
struct state {
    ZSTD_CCtx *encoder;
    ZSTD_DCtx *decoder;
    const void *dictionary;
    int32_t level;
};

static struct state *get_or_make_state(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(struct state)));
}

static bool start_encoder(void **slot, const struct ct_coder_settings *settings)
{
    struct state *state = get_or_make_state(slot);
    ZSTD_CCtx *context = state->encoder =
        state->encoder ? state->encoder : ct_check_alloc(ZSTD_createCCtx());
    const struct ct_recorded_call *call = &settings->call;
    bool has_header =
        ct_frame_starts_with(settings, "\x28\xb5\x2f\xfd", 4) && call->head_size > DESCRIPTOR;
    unsigned long long size =
        has_header ? ZSTD_getFrameContentSize(call->head, call->head_size) : ZSTD_CONTENTSIZE_ERROR;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ct_level_of(settings));
    ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, CT_MIN(call->workers, MAX_WORKERS));
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag,
                           has_header && call->head[DESCRIPTOR] & CHECKSUM_BIT);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, size != ZSTD_CONTENTSIZE_UNKNOWN);
    if (ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, call->window_log)))
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 0);
    if (size < ZSTD_CONTENTSIZE_ERROR && !settings->is_one_shot)
        ZSTD_CCtx_setPledgedSrcSize(context, size);
    if (state->dictionary != settings->dictionary ||
        (settings->dictionary && state->level != call->level))
        ZSTD_CCtx_loadDictionary(context, settings->dictionary, settings->dictionary_size);
    state->dictionary = settings->dictionary;
    state->level = call->level;
    return true;
}

static enum ct_step_result encode(void *opaque, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    ZSTD_CCtx *context = ((struct state *)opaque)->encoder;
    ZSTD_inBuffer in = { io->input, io->input_left, 0 };
    ZSTD_outBuffer out = { io->output, io->output_left, 0 };
    /* If the first call ended the stream, zstd would take its size and tune itself for it. */
    bool is_size_unknown =
        !settings->is_one_shot && settings->call.head_size &&
        ZSTD_getFrameContentSize(settings->call.head, settings->call.head_size) ==
            ZSTD_CONTENTSIZE_UNKNOWN;
    if (is_size_unknown && flush == CT_FINISH)
        ZSTD_compressStream2(context, &out, &(ZSTD_inBuffer){ 0 }, ZSTD_e_continue);
    size_t left = ZSTD_compressStream2(context, &out, &in,
                                       flush == CT_FINISH ? ZSTD_e_end
                                       : flush            ? ZSTD_e_flush
                                                          : ZSTD_e_continue);
    ct_io_advance(io, in.pos, out.pos);
    return ZSTD_isError(left)                  ? CT_STEP_FAILED
           : io->input_left || (flush && left) ? CT_STEP_AGAIN
                                               : CT_STEP_DONE;
}

static bool start_decoder(void **slot, const struct ct_coder_settings *settings)
{
    struct state *state = get_or_make_state(slot);
    ZSTD_DCtx *context = state->decoder =
        state->decoder ? state->decoder : ct_check_alloc(ZSTD_createDCtx());
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    if (state->dictionary != settings->dictionary)
        ZSTD_DCtx_loadDictionary(context, settings->dictionary, settings->dictionary_size);
    state->dictionary = settings->dictionary;
    return true;
}

static enum ct_step_result decode(void *opaque, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    ZSTD_inBuffer in = { io->input, io->input_left, 0 };
    ZSTD_outBuffer out = { io->output, io->output_left, 0 };
    size_t left = ZSTD_decompressStream(((struct state *)opaque)->decoder, &out, &in);
    ct_io_advance(io, in.pos, out.pos);
    /* One call may take several frames. */
    return ZSTD_isError(left)                                  ? CT_STEP_FAILED
           : left || (settings->is_one_shot && io->input_left) ? CT_STEP_AGAIN
                                                               : CT_STEP_DONE;
}

static void release(void *opaque)
{
    struct state *state = opaque;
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

const struct ct_coder CT_CODER(CT_ZSTD) = { .train = train,
                                            .encoder = { start_encoder, encode, release },
                                            .decoder = { start_decoder, decode, release },
                                            .needs_frame_header = true,
                                            .lowest_level = -131072,
                                            .default_level = 3,
                                            .highest_level = 22,
                                            .levels_to_try = { -5, -1, 1, 2, 3, 4, 6, 9, 12, 16,
                                                               19 } };
