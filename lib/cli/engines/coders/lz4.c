#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

/* A frame's descriptor. */
enum {
    FLAGS = 4,
    BLOCK_SIZE = 5,
    CONTENT_SIZE = 6,
    INDEPENDENT = 32,
    BLOCK_CHECKSUM = 16,
    HAS_SIZE = 8,
    CHECKSUM = 4,
    LOWEST_HC_LEVEL = 3
};

struct state {
    LZ4F_cctx *encoder;
    LZ4F_dctx *decoder;
    void *tables;
    bool has_begun;
};

static bool has_streams(const struct ct_recipe *recipe)
{
    return recipe->like.function[0] ? ct_function_has(recipe, "LZ4F_") : !recipe->is_whole;
}

static bool start(void **held, const struct ct_recipe *recipe)
{
    (void)recipe;
    struct state *state = *held = *held ? *held : ct_check_alloc(calloc(1, sizeof *state));
    state->has_begun = false;
    return true;
}

static LZ4F_preferences_t preferences_for(const struct ct_recipe *recipe)
{
    const uint8_t *head = recipe->like.head;
    LZ4F_preferences_t preferences = { .compressionLevel = ct_level_in(recipe) };
    if (!ct_head_is(recipe, "\x04\x22\x4d\x18", 4) || recipe->like.head_size <= BLOCK_SIZE)
        return preferences;
    preferences.frameInfo = (LZ4F_frameInfo_t){
        .blockSizeID = (LZ4F_blockSizeID_t)(LZ4F_max64KB + (head[BLOCK_SIZE] >> 4 & 3)),
        .blockMode = head[FLAGS] & INDEPENDENT ? LZ4F_blockIndependent : LZ4F_blockLinked,
        .contentChecksumFlag =
            head[FLAGS] & CHECKSUM ? LZ4F_contentChecksumEnabled : LZ4F_noContentChecksum,
        .blockChecksumFlag =
            head[FLAGS] & BLOCK_CHECKSUM ? LZ4F_blockChecksumEnabled : LZ4F_noBlockChecksum
    };
    if (head[FLAGS] & HAS_SIZE)
        memcpy(&preferences.frameInfo.contentSize, head + CONTENT_SIZE,
               sizeof preferences.frameInfo.contentSize);
    return preferences;
}

static bool wrote(struct ct_io *io, size_t input, size_t result)
{
    if (!LZ4F_isError(result))
        ct_io_advance(io, input, result);
    return !LZ4F_isError(result);
}

static bool encode_frame(struct state *state, const struct ct_recipe *recipe, struct ct_io *io,
                         enum ct_flush flush)
{
    LZ4F_preferences_t preferences = preferences_for(recipe);
    if (ct_function_has(recipe, "compressFrame"))
        return wrote(io, io->input_left,
                     LZ4F_compressFrame(io->output, io->output_left, io->input, io->input_left,
                                        &preferences));
    if (!state->encoder &&
        LZ4F_isError(LZ4F_createCompressionContext(&state->encoder, LZ4F_VERSION)))
        return false;
    if (!state->has_begun &&
        !(state->has_begun =
              wrote(io, 0,
                    LZ4F_compressBegin(state->encoder, io->output, io->output_left, &preferences))))
        return false;
    return wrote(io, io->input_left,
                 LZ4F_compressUpdate(state->encoder, io->output, io->output_left, io->input,
                                     io->input_left, NULL)) &&
           (!flush || wrote(io, 0,
                            (flush == CT_FINISH ? LZ4F_compressEnd : LZ4F_flush)(
                                state->encoder, io->output, io->output_left, NULL)));
}

static enum ct_progress encode(void *held, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    struct state *state = held;
    if (has_streams(recipe))
        return encode_frame(state, recipe, io, flush) ? CT_DONE : CT_BROKEN;
    int level = ct_level_in(recipe), size = (int)io->input_left, room = (int)io->output_left;
    bool is_high = level >= LOWEST_HC_LEVEL || (level > 0 && ct_function_has(recipe, "HC"));
    if (is_high && !state->tables)
        state->tables = ct_check_alloc(malloc((size_t)LZ4_sizeofStateHC()));
    int written = is_high ? LZ4_compress_HC_extStateHC(state->tables, io->input, io->output, size,
                                                       room, level)
                          : LZ4_compress_fast(io->input, io->output, size, room, 1 - level);
    ct_io_advance(io, io->input_left, (size_t)written);
    return written ? CT_DONE : CT_BROKEN;
}

static enum ct_progress decode(void *held, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)flush;
    struct state *state = held;
    if (!has_streams(recipe)) {
        int size = (int)io->input_left, room = (int)io->output_left;
        int written = ct_function_has(recipe, "partial")
                          ? LZ4_decompress_safe_partial(io->input, io->output, size, room, room)
                          : LZ4_decompress_safe(io->input, io->output, size, room);
        ct_io_advance(io, io->input_left, (size_t)CT_MAX(written, 0));
        return written < 0 ? CT_BROKEN : CT_DONE;
    }
    if (!state->decoder &&
        LZ4F_isError(LZ4F_createDecompressionContext(&state->decoder, LZ4F_VERSION)))
        return CT_BROKEN;
    if (!state->has_begun)
        LZ4F_resetDecompressionContext(state->decoder);
    state->has_begun = true;
    size_t input = io->input_left, output = io->output_left;
    size_t wanted = LZ4F_decompress(state->decoder, io->output, &output, io->input, &input, NULL);
    ct_io_advance(io, input, output);
    return LZ4F_isError(wanted) ? CT_BROKEN : wanted ? CT_GO_ON : CT_DONE;
}

static void release(void *held)
{
    struct state *state = held;
    LZ4F_freeCompressionContext(state->encoder);
    LZ4F_freeDecompressionContext(state->decoder);
    free(state->tables);
    free(state);
}

const struct ct_coder ct_lz4_coder = { .encoder = { start, encode, release },
                                       .decoder = { start, decode, release },
                                       .has_streams = has_streams,
                                       .lowest_level = -65536,
                                       .usual_level = 1,
                                       .highest_level = LZ4HC_CLEVEL_MAX,
                                       .useful_levels = { -7, 1, 4, 9 } };
