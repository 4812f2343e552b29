#define ZSTD_STATIC_LINKING_ONLY
#define ZSTD_DISABLE_DEPRECATE_WARNINGS
#include <stdlib.h>
#include <zdict.h>
#include <zstd.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum { DESCRIPTOR = 4, DICTIONARY_BITS = 3, CHECKSUM_BIT = 4 };
enum { MAX_WORKERS = 64, LARGEST_WINDOW_LOG = 31 };

/* Loading a dictionary is slow, so an encoder is reset in full only if one of these changes. */
struct encoder {
    ZSTD_CCtx *context;
    const void *dictionary, *parameters, *dictionary_parameters;
    int32_t level;
};

static ZSTD_dictContentType_e type_of_dictionary(const struct ct_coder_settings *settings)
{
    return (ZSTD_dictContentType_e)ct_parameter_or(settings->dictionary_parameters,
                                                   CT_KEY_DICTIONARY_TYPE, ZSTD_dct_auto);
}

/* False if they are not all there, or not allowed. */
static bool read_tuning(struct ct_parameters parameters, ZSTD_compressionParameters *tuning)
{
    *tuning = (ZSTD_compressionParameters){
        .windowLog = (unsigned)ct_parameter_or(parameters, ZSTD_c_windowLog, 0),
        .chainLog = (unsigned)ct_parameter_or(parameters, ZSTD_c_chainLog, 0),
        .hashLog = (unsigned)ct_parameter_or(parameters, ZSTD_c_hashLog, 0),
        .searchLog = (unsigned)ct_parameter_or(parameters, ZSTD_c_searchLog, 0),
        .minMatch = (unsigned)ct_parameter_or(parameters, ZSTD_c_minMatch, 0),
        .targetLength = (unsigned)ct_parameter_or(parameters, ZSTD_c_targetLength, 0),
        .strategy = (ZSTD_strategy)ct_parameter_or(parameters, ZSTD_c_strategy, 0)
    };
    return !ZSTD_isError(ZSTD_checkCParams(*tuning));
}

static void *digest_for_encoder(const struct ct_coder_settings *settings)
{
    struct ct_parameters parameters = settings->dictionary_parameters;
    ZSTD_compressionParameters tuning;
    if (ct_way_of(settings) != CT_WAY_PREPARED)
        return NULL;
    if (!settings->is_level_replaced && read_tuning(parameters, &tuning))
        return ZSTD_createCDict_advanced(settings->dictionary, settings->dictionary_size,
                                         ZSTD_dlm_byRef, type_of_dictionary(settings), tuning,
                                         ZSTD_defaultCMem);
    return ZSTD_createCDict(settings->dictionary, settings->dictionary_size,
                            ct_level_of_dictionary(settings));
}

static void free_encoder_digest(void *digest)
{
    ZSTD_freeCDict(digest);
}

static bool has_header(const struct ct_coder_settings *settings)
{
    return ct_frame_starts_with(settings, "\x28\xb5\x2f\xfd", 4) &&
           settings->call.head_size > DESCRIPTOR;
}

static unsigned long long declared_size(const struct ct_coder_settings *settings)
{
    return has_header(settings)
               ? ZSTD_getFrameContentSize(settings->call.head, settings->call.head_size)
               : ZSTD_CONTENTSIZE_ERROR;
}

static ZSTD_frameParameters framing_of(const struct ct_coder_settings *settings)
{
    uint8_t descriptor = has_header(settings) ? settings->call.head[DESCRIPTOR] : DICTIONARY_BITS;
    return (ZSTD_frameParameters){ .contentSizeFlag =
                                       declared_size(settings) != ZSTD_CONTENTSIZE_UNKNOWN,
                                   .checksumFlag = (descriptor & CHECKSUM_BIT) != 0,
                                   .noDictIDFlag = !(descriptor & DICTIONARY_BITS) };
}

static bool follows_from_level(uint64_t key)
{
    return key == ZSTD_c_compressionLevel || (key >= ZSTD_c_hashLog && key <= ZSTD_c_strategy);
}

/* What the frame shows, and over that, what the program is known to have asked for. */
static void set_parameters(ZSTD_CCtx *context, const struct ct_coder_settings *settings)
{
    const struct ct_recorded_call *call = &settings->call;
    ZSTD_frameParameters framing = framing_of(settings);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ct_level_of(settings));
    ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, CT_MIN(call->workers, MAX_WORKERS));
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, framing.checksumFlag);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, framing.contentSizeFlag);
    ZSTD_CCtx_setParameter(context, ZSTD_c_dictIDFlag, !framing.noDictIDFlag);
    if (settings->parameters.count ||
        ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, call->window_log)))
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 0);
    for (size_t i = 0; i < settings->parameters.count; i++) {
        struct ct_parameter each = settings->parameters.items[i];
        if (each.key != ZSTD_c_nbWorkers &&
            !(settings->is_level_replaced && follows_from_level(each.key)))
            ZSTD_CCtx_setParameter(context, (ZSTD_cParameter)each.key, (int)each.value);
    }
}

static void give_dictionary(ZSTD_CCtx *context, const struct ct_coder_settings *settings,
                            bool is_loaded)
{
    if (ct_way_of(settings) == CT_WAY_PREPARED)
        ZSTD_CCtx_refCDict(context, settings->digests[COMPTRACE_COMPRESS]);
    else if (ct_way_of(settings) != CT_WAY_LOADED)
        ZSTD_CCtx_refPrefix_advanced(context, settings->dictionary, settings->dictionary_size,
                                     type_of_dictionary(settings));
    else if (!is_loaded)
        ZSTD_CCtx_loadDictionary_advanced(context, settings->dictionary, settings->dictionary_size,
                                          ZSTD_dlm_byRef, type_of_dictionary(settings));
}

static bool start_encoder(void **slot, const struct ct_coder_settings *settings)
{
    struct encoder *encoder = *slot = *slot ? *slot : ct_check_alloc(calloc(1, sizeof *encoder));
    bool is_as_before = encoder->context && encoder->dictionary == settings->dictionary &&
                        encoder->parameters == settings->parameters.items &&
                        encoder->dictionary_parameters == settings->dictionary_parameters.items &&
                        encoder->level == settings->call.level;
    *encoder =
        (struct encoder){ encoder->context ? encoder->context : ct_check_alloc(ZSTD_createCCtx()),
                          settings->dictionary, settings->parameters.items,
                          settings->dictionary_parameters.items, settings->call.level };
    ZSTD_CCtx_reset(encoder->context,
                    is_as_before ? ZSTD_reset_session_only : ZSTD_reset_session_and_parameters);
    set_parameters(encoder->context, settings);
    if (declared_size(settings) < ZSTD_CONTENTSIZE_ERROR && !settings->is_one_shot)
        ZSTD_CCtx_setPledgedSrcSize(encoder->context, declared_size(settings));
    if (settings->dictionary)
        give_dictionary(encoder->context, settings, is_as_before);
    return true;
}

/* Some older functions tune themselves in their own ways. False if the call was none of them. */
static bool encode_as_called(ZSTD_CCtx *context, const struct ct_coder_settings *settings,
                             const struct ct_io *io, size_t *result)
{
    const ZSTD_CDict *prepared = settings->digests[COMPTRACE_COMPRESS];
    ZSTD_parameters raw = { .fParams = framing_of(settings) };
    if (ct_function_contains(settings, "compress_advanced") && !settings->is_level_replaced &&
        read_tuning(settings->parameters, &raw.cParams))
        *result =
            ZSTD_compress_advanced(context, io->output, io->output_left, io->input, io->input_left,
                                   settings->dictionary, settings->dictionary_size, raw);
    else if (prepared && ct_function_contains(settings, "usingCDict"))
        *result = ZSTD_compress_usingCDict_advanced(context, io->output, io->output_left, io->input,
                                                    io->input_left, prepared, raw.fParams);
    else if (settings->dictionary && ct_way_of(settings) == CT_WAY_RAW)
        *result = ZSTD_compress_usingDict(context, io->output, io->output_left, io->input,
                                          io->input_left, settings->dictionary,
                                          settings->dictionary_size, ct_level_of(settings));
    else
        return false;
    return true;
}

static enum ct_step_result encode(void *encoder, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    ZSTD_CCtx *context = ((struct encoder *)encoder)->context;
    size_t written;
    if (settings->is_one_shot && encode_as_called(context, settings, io, &written)) {
        ct_io_advance(io, io->input_left, ZSTD_isError(written) ? 0 : written);
        return ZSTD_isError(written) ? CT_STEP_FAILED : CT_STEP_DONE;
    }
    ZSTD_inBuffer in = { io->input, io->input_left, 0 };
    ZSTD_outBuffer out = { io->output, io->output_left, 0 };
    /* If the first call ended the stream, zstd would take its size and tune itself for it. */
    if (!settings->is_one_shot && flush == CT_FINISH && settings->call.flush != CT_FINISH &&
        declared_size(settings) == ZSTD_CONTENTSIZE_UNKNOWN)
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

static void release_encoder(void *encoder)
{
    ZSTD_freeCCtx(((struct encoder *)encoder)->context);
    free(encoder);
}

/* A reader that was given the bare dictionary each time pays for that here too. */
static void *digest_for_decoder(const struct ct_coder_settings *settings)
{
    return settings->call.direction == COMPTRACE_DECOMPRESS && ct_way_of(settings) == CT_WAY_RAW
               ? NULL
               : ZSTD_createDDict_advanced(settings->dictionary, settings->dictionary_size,
                                           ZSTD_dlm_byRef, type_of_dictionary(settings),
                                           ZSTD_defaultCMem);
}

static void free_decoder_digest(void *digest)
{
    ZSTD_freeDDict(digest);
}

static bool start_decoder(void **slot, const struct ct_coder_settings *settings)
{
    ZSTD_DCtx *context = *slot = *slot ? *slot : ct_check_alloc(ZSTD_createDCtx());
    ZSTD_DCtx_reset(context, ZSTD_reset_session_and_parameters);
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    if (ct_parameter_or(settings->parameters, ZSTD_c_format, ZSTD_f_zstd1))
        ZSTD_DCtx_setParameter(context, ZSTD_d_format, ZSTD_f_zstd1_magicless);
    if (settings->digests[COMPTRACE_DECOMPRESS])
        ZSTD_DCtx_refDDict(context, settings->digests[COMPTRACE_DECOMPRESS]);
    else if (settings->dictionary)
        ZSTD_DCtx_loadDictionary_byReference(context, settings->dictionary,
                                             settings->dictionary_size);
    return true;
}

static enum ct_step_result decode(void *context, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    ZSTD_inBuffer in = { io->input, io->input_left, 0 };
    ZSTD_outBuffer out = { io->output, io->output_left, 0 };
    size_t left = ZSTD_decompressStream(context, &out, &in);
    ct_io_advance(io, in.pos, out.pos);
    /* One call may take several frames. */
    return ZSTD_isError(left)                                  ? CT_STEP_FAILED
           : left || (settings->is_one_shot && io->input_left) ? CT_STEP_AGAIN
                                                               : CT_STEP_DONE;
}

static void release_decoder(void *context)
{
    ZSTD_freeDCtx(context);
}

static size_t train(void *dictionary, size_t capacity, const void *samples, const size_t *sizes,
                    unsigned count)
{
    size_t size = ZDICT_trainFromBuffer(dictionary, capacity, samples, sizes, count);
    return ZDICT_isError(size) ? 0 : size;
}

const struct ct_coder CT_CODER(CT_ZSTD) = {
    .train = train,
    .encoder = { start_encoder, encode, release_encoder },
    .decoder = { start_decoder, decode, release_decoder },
    .digesters = { [COMPTRACE_COMPRESS] = { digest_for_encoder, free_encoder_digest },
                   [COMPTRACE_DECOMPRESS] = { digest_for_decoder, free_decoder_digest } },
    .needs_frame_header = true,
    .lowest_level = -131072,
    .default_level = 3,
    .highest_level = 22,
    .levels_to_try = { -5, -1, 1, 2, 3, 4, 6, 9, 12, 16, 19 }
};
