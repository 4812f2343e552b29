#define LZ4F_STATIC_LINKING_ONLY
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/engines/coders/lz4_chain.h"
#include "cli/support/memory.h"

/* Before 1.10, not every build of the library exports these. */
#pragma weak LZ4F_createCDict
#pragma weak LZ4F_freeCDict
#pragma weak LZ4F_compressBegin_usingCDict
#pragma weak LZ4F_compressFrame_usingCDict
#pragma weak LZ4F_decompress_usingDict

/* Offsets in a frame's header, and the bits of its FLAGS byte. */
enum {
    FLAGS = 4,
    BLOCK_SIZE = 5,
    CONTENT_SIZE = 6,
    INDEPENDENT = 32,
    BLOCK_CHECKSUM = 16,
    HAS_SIZE = 8,
    CHECKSUM = 4,
    HAS_DICTIONARY_ID = 1
};

struct state {
    LZ4F_cctx *encoder;
    LZ4F_dctx *decoder;
    void *hc_state;
    void *chain; /* for a block that has a dictionary and is given no chain */
    bool has_begun;
};

static bool has_streams(const struct ct_coder_settings *settings)
{
    return settings->call.function[0] ? ct_function_contains(settings, "LZ4F_")
                                      : !settings->is_one_shot;
}

static bool start(void **slot, const struct ct_coder_settings *settings)
{
    (void)settings;
    struct state *state = *slot = *slot ? *slot : ct_check_alloc(calloc(1, sizeof *state));
    state->has_begun = false;
    return true;
}

static LZ4F_preferences_t preferences_for(const struct ct_coder_settings *settings)
{
    const uint8_t *head = settings->call.head;
    LZ4F_preferences_t preferences = {
        .compressionLevel = ct_level_of(settings),
        .favorDecSpeed = ct_parameter_or(settings->parameters, CT_KEY_LZ4_FAVORS_DECODING, 0) != 0
    };
    if (!ct_frame_starts_with(settings, "\x04\x22\x4d\x18", 4) ||
        settings->call.head_size <= BLOCK_SIZE)
        return preferences;
    preferences.frameInfo = (LZ4F_frameInfo_t){
        .blockSizeID = (LZ4F_blockSizeID_t)(LZ4F_max64KB + (head[BLOCK_SIZE] >> 4 & 3)),
        .blockMode = head[FLAGS] & INDEPENDENT ? LZ4F_blockIndependent : LZ4F_blockLinked,
        .contentChecksumFlag =
            head[FLAGS] & CHECKSUM ? LZ4F_contentChecksumEnabled : LZ4F_noContentChecksum,
        .blockChecksumFlag =
            head[FLAGS] & BLOCK_CHECKSUM ? LZ4F_blockChecksumEnabled : LZ4F_noBlockChecksum,
        .dictID = head[FLAGS] & HAS_DICTIONARY_ID /* any ID takes as much room */
    };
    if (head[FLAGS] & HAS_SIZE)
        memcpy(&preferences.frameInfo.contentSize, head + CONTENT_SIZE,
               sizeof preferences.frameInfo.contentSize);
    return preferences;
}

static bool advance_unless_error(struct ct_io *io, size_t input, size_t result)
{
    if (!LZ4F_isError(result))
        ct_io_advance(io, input, result);
    return !LZ4F_isError(result);
}

static void *digest(const struct ct_coder_settings *settings)
{
    return has_streams(settings) && LZ4F_createCDict
               ? LZ4F_createCDict(settings->dictionary, settings->dictionary_size)
               : NULL;
}

static void free_digest(void *prepared)
{
    LZ4F_freeCDict(prepared);
}

static size_t begin_frame(LZ4F_cctx *encoder, const struct ct_coder_settings *settings,
                          const struct ct_io *io, const LZ4F_preferences_t *preferences)
{
    const LZ4F_CDict *prepared = settings->digests[COMPTRACE_COMPRESS];
#if LZ4_VERSION_NUMBER >= 11000
    if (settings->dictionary && ct_way_of(settings) == CT_WAY_RAW)
        return LZ4F_compressBegin_usingDict(encoder, io->output, io->output_left,
                                            settings->dictionary, settings->dictionary_size,
                                            preferences);
#endif
    return prepared ? LZ4F_compressBegin_usingCDict(encoder, io->output, io->output_left, prepared,
                                                    preferences)
                    : LZ4F_compressBegin(encoder, io->output, io->output_left, preferences);
}

static bool encode_frame(struct state *state, const struct ct_coder_settings *settings,
                         struct ct_io *io, enum ct_flush flush)
{
    LZ4F_preferences_t preferences = preferences_for(settings);
    const LZ4F_CDict *prepared = settings->digests[COMPTRACE_COMPRESS];
    bool is_whole = ct_function_contains(settings, "compressFrame");
    if (is_whole && !prepared)
        return advance_unless_error(io, io->input_left,
                                    LZ4F_compressFrame(io->output, io->output_left, io->input,
                                                       io->input_left, &preferences));
    if (!state->encoder &&
        LZ4F_isError(LZ4F_createCompressionContext(&state->encoder, LZ4F_VERSION)))
        return false;
    if (is_whole)
        return advance_unless_error(
            io, io->input_left,
            LZ4F_compressFrame_usingCDict(state->encoder, io->output, io->output_left, io->input,
                                          io->input_left, prepared, &preferences));
    if (!state->has_begun && !(state->has_begun = advance_unless_error(
                                   io, 0, begin_frame(state->encoder, settings, io, &preferences))))
        return false;
    return advance_unless_error(io, io->input_left,
                                LZ4F_compressUpdate(state->encoder, io->output, io->output_left,
                                                    io->input, io->input_left, NULL)) &&
           (!flush || advance_unless_error(io, 0,
                                           (flush == CT_FINISH ? LZ4F_compressEnd : LZ4F_flush)(
                                               state->encoder, io->output, io->output_left, NULL)));
}

static int encode_block(struct state *state, const struct ct_coder_settings *settings,
                        const struct ct_io *io)
{
    int level = ct_level_of(settings), size = (int)io->input_left, room = (int)io->output_left;
    if (settings->chain)
        return encode_linked_block(settings->chain, settings, io->output, room);
    if (settings->dictionary) {
        link_block(&state->chain, settings, io->input, io->input_left);
        return encode_linked_block(state->chain, settings, io->output, room);
    }
    if (!uses_hc(settings))
        return LZ4_compress_fast(io->input, io->output, size, room, 1 - level);
    if (!state->hc_state)
        state->hc_state = ct_check_alloc(malloc((size_t)LZ4_sizeofStateHC()));
    return LZ4_compress_HC_extStateHC(state->hc_state, io->input, io->output, size, room, level);
}

static int decode_block(const struct ct_coder_settings *settings, const struct ct_io *io)
{
    int size = (int)io->input_left, room = (int)io->output_left;
    size_t history_size = settings->dictionary_size;
    const char *history =
        settings->chain ? history_of(settings->chain, &history_size) : settings->dictionary;
    if (!ct_function_contains(settings, "partial"))
        return LZ4_decompress_safe_usingDict(io->input, io->output, size, room, history,
                                             (int)history_size);
#if LZ4_VERSION_NUMBER >= 10904
    return LZ4_decompress_safe_partial_usingDict(io->input, io->output, size, room, room, history,
                                                 (int)history_size);
#else
    return LZ4_decompress_safe_partial(io->input, io->output, size, room, room);
#endif
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    if (has_streams(settings))
        return encode_frame(state, settings, io, flush) ? CT_STEP_DONE : CT_STEP_FAILED;
    int written = encode_block(state, settings, io);
    ct_io_advance(io, io->input_left, (size_t)written);
    return written ? CT_STEP_DONE : CT_STEP_FAILED;
}

static enum ct_step_result decode(void *opaque, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    struct state *state = opaque;
    if (!has_streams(settings)) {
        int written = decode_block(settings, io);
        ct_io_advance(io, io->input_left, (size_t)CT_MAX(written, 0));
        return written < 0 ? CT_STEP_FAILED : CT_STEP_DONE;
    }
    if (!state->decoder &&
        LZ4F_isError(LZ4F_createDecompressionContext(&state->decoder, LZ4F_VERSION)))
        return CT_STEP_FAILED;
    if (!state->has_begun)
        LZ4F_resetDecompressionContext(state->decoder);
    state->has_begun = true;
    size_t input = io->input_left, output = io->output_left;
    size_t wanted =
        settings->dictionary && LZ4F_decompress_usingDict
            ? LZ4F_decompress_usingDict(state->decoder, io->output, &output, io->input, &input,
                                        settings->dictionary, settings->dictionary_size, NULL)
            : LZ4F_decompress(state->decoder, io->output, &output, io->input, &input, NULL);
    ct_io_advance(io, input, output);
    return LZ4F_isError(wanted) ? CT_STEP_FAILED : wanted ? CT_STEP_AGAIN : CT_STEP_DONE;
}

static void release(void *opaque)
{
    struct state *state = opaque;
    LZ4F_freeCompressionContext(state->encoder);
    LZ4F_freeDecompressionContext(state->decoder);
    free_chain(state->chain);
    free(state->hc_state);
    free(state);
}

const struct ct_coder
    CT_CODER(CT_LZ4) = { .encoder = { start, encode, release },
                         .link_block = link_block,
                         .free_chain = free_chain,
                         .decoder = { start, decode, release },
                         .digesters = { [COMPTRACE_COMPRESS] = { digest, free_digest } },
                         .has_streams = has_streams,
                         .lowest_level = -65536,
                         .default_level = 1,
                         .highest_level = LZ4HC_CLEVEL_MAX,
                         .levels_to_try = { -7, 1, 4, 9 } };
