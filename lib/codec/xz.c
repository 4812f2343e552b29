/* Wrappers for liblzma. lzma_code serves every coder, so a stream's role is noted at set-up. */
#include "base/cache.h"
#include "codec/xz_probe.h"
#include "process/workers.h"

enum { PRESETS = 10, ROLE_SLOTS = 256 };

CT_DECLARE_HELPER(lzma_version_number);
CT_DECLARE_HELPER(lzma_lzma_preset);

static unsigned ask_version(uintptr_t function)
{
    __typeof__(&lzma_version_number) ask = CT_HELPER(lzma_version_number, function);
    return ask ? ct_version_from(CT_VERSION_DIGITS, ask()) : 0;
}

/* ---- Settings ---- */

static int window_log_of(const lzma_options_lzma *options)
{
    return options->dict_size > 1 ? 32 - __builtin_clz(options->dict_size - 1) : 0;
}

static bool load_preset(const struct ct_call *call, lzma_options_lzma *options, uint32_t preset)
{
    __typeof__(&lzma_lzma_preset) load = CT_HELPER(lzma_lzma_preset, call->origin.real);
    return load && !load(options, preset);
}

static struct ct_settings from_preset(const struct ct_call *call, uint32_t preset)
{
    lzma_options_lzma options;
    return ct_level((int)(preset & LZMA_PRESET_LEVEL_MASK),
                    load_preset(call, &options, preset) ? window_log_of(&options) : 0);
}

/* Programs often fill in the options from a preset, which is then the level. */
static int level_of(const struct ct_call *call, const lzma_options_lzma *options)
{
    for (uint32_t each = 0; each < 2 * PRESETS; each++) {
        lzma_options_lzma preset;
        uint32_t level = each % PRESETS;
        if (load_preset(call, &preset, level | (each < PRESETS ? 0 : LZMA_PRESET_EXTREME)) &&
            preset.dict_size == options->dict_size && preset.nice_len == options->nice_len &&
            preset.mf == options->mf)
            return (int)level;
    }
    return COMPTRACE_LEVEL_UNKNOWN;
}

static uint8_t dictionary_flag(const lzma_options_lzma *options)
{
    return options && options->preset_dict && options->preset_dict_size ? COMPTRACE_DICTIONARY : 0;
}

struct ct_settings ct_xz_from_options(const struct ct_call *call, const lzma_options_lzma *options)
{
    struct ct_settings settings =
        options ? ct_level(level_of(call, options), window_log_of(options)) : CT_UNKNOWN_SETTINGS;
    settings.flags = dictionary_flag(options);
    return settings;
}

static const lzma_options_lzma *options_in(const lzma_filter *filters)
{
    for (size_t i = 0; filters && i < LZMA_FILTERS_MAX && filters[i].id != LZMA_VLI_UNKNOWN; i++)
        if (filters[i].id == LZMA_FILTER_LZMA1 || filters[i].id == LZMA_FILTER_LZMA1EXT ||
            filters[i].id == LZMA_FILTER_LZMA2)
            return filters[i].options;
    return NULL;
}

static struct ct_settings from_filters(const struct ct_call *call, const lzma_filter *filters)
{
    return ct_xz_from_options(call, options_in(filters));
}

static struct ct_settings for_decoder(const lzma_filter *filters)
{
    return (struct ct_settings){ .level = COMPTRACE_LEVEL_UNKNOWN,
                                 .flags = dictionary_flag(options_in(filters)) };
}

static struct ct_settings from_threaded(const struct ct_call *call, const lzma_mt *options)
{
    struct ct_settings settings = options->filters ? from_filters(call, options->filters)
                                                   : from_preset(call, options->preset);
    settings.workers = (uint16_t)options->threads;
    return settings;
}

/* ---- Streams ---- */

/* A total must not depend on the table of streams, so an initialiser's role is remembered too. */
CT_TABLE static struct ct_cache_slot roles[ROLE_SLOTS];

static uint64_t role_key(const lzma_stream *stream)
{
    return ct_mix(ct_xz_initialiser(stream->internal));
}

/* Streams go by their state, because a lzma_stream may be moved. */
void ct_xz_track(const lzma_stream *stream, enum ct_xz_role role, struct ct_settings settings)
{
    CT_STORE(ct_stream_track(CT_XZ, stream->internal, settings)->detail, (uint8_t)role);
    ct_cache_put(roles, ROLE_SLOTS, role_key(stream), role);
}

/* For a stream that is not tracked. */
static enum ct_xz_role find_role(const lzma_stream *stream, struct ct_call_origin origin)
{
    enum { HAS_WORKERS = 1 << 8 };
    struct ct_profile *profile = ct_counting_profile(CT_XZ, origin.stack_pointer);
    uint64_t found = ct_cache_get(roles, ROLE_SLOTS, role_key(stream));
#ifdef CT_SHARED
    if (!found && profile) {
        bool has_workers = false;
        found = ct_xz_probe(ct_xz_initialiser(stream->internal), origin.real, &has_workers);
        found |= has_workers ? HAS_WORKERS : 0;
        ct_cache_put(roles, ROLE_SLOTS, role_key(stream), found);
    }
#endif
    if (profile && found & HAS_WORKERS)
        ct_profile_note(profile, CT_XZ, CT_NOTE_WORKERS_UNSEEN);
    if (profile && (!found || found == CT_XZ_UNKNOWN))
        ct_profile_note(profile, CT_XZ, CT_NOTE_UNKNOWN_STREAM);
    return (enum ct_xz_role)(found % HAS_WORKERS);
}

static CT_NOINLINE enum ct_xz_role role_of(const lzma_stream *stream, const struct ct_call *call)
{
    const struct ct_stream *tracked = ct_stream_find(CT_XZ, stream->internal);
    enum ct_xz_role role = tracked ? CT_LOAD(tracked->detail) : CT_XZ_UNSEEN;
    return role == CT_XZ_UNSEEN ? find_role(stream, call->origin) : role;
}

static CT_INLINE bool coding(struct ct_wrapper_entry *entry, const lzma_stream *stream)
{
    enum ct_xz_role role =
        entry->call && stream && stream->internal ? role_of(stream, entry->call) : CT_XZ_UNSEEN;
    return (role == CT_XZ_ENCODER || role == CT_XZ_DECODER) &&
           ct_enter(entry,
                    (struct ct_call_facts){
                        CT_XZ, role == CT_XZ_ENCODER ? COMPTRACE_COMPRESS : COMPTRACE_DECOMPRESS,
                        stream->internal,
                        .has_workers =
                            ct_stream_settings(ct_stream_find(CT_XZ, stream->internal)).workers });
}

CT_WRAPPER(ask_version, lzma_ret, LZMA_PROG_ERROR, lzma_code,
           (lzma_stream * stream, lzma_action action), (stream, action), coding(entry, stream))
{
    struct ct_cursors before = CT_CURSORS(stream);
    lzma_ret result = real(stream, action);
    struct ct_step step = ct_step_between(before, CT_CURSORS(stream));
    /* The end of a flush is announced in the same way as the stream's. */
    step.flushed = action != LZMA_RUN;
    if (step.flushed && !stream->avail_in)
        step.flush = action == LZMA_FINISH       ? CT_FINISH
                     : action == LZMA_SYNC_FLUSH ? CT_SYNC_FLUSH
                                                 : CT_FULL_FLUSH;
    step.ended = result == LZMA_STREAM_END && (action == LZMA_RUN || action == LZMA_FINISH);
    step.failed = result >= LZMA_MEM_ERROR && result != LZMA_BUF_ERROR;
    /* An encoder with any input has started its threads, maybe before we could see them. */
    if (step.ended && call->measurement.has_workers && stream->total_in &&
        call->measurement.direction == COMPTRACE_COMPRESS &&
        !ct_has_known_workers(stream->internal))
        ct_profile_note(call->measurement.profile, CT_XZ, CT_NOTE_WORKERS_UNSEEN);
    ct_stream_finish(call, stream->internal, &step);
    return result;
}

CT_XZ_INIT(CT_XZ_ENCODER, lzma_easy_encoder, (uint32_t preset, lzma_check check), (preset, check),
           from_preset(call, preset), .preset = &preset)
CT_XZ_INIT(CT_XZ_ENCODER, lzma_stream_encoder, (const lzma_filter *filters, lzma_check check),
           (filters, check), from_filters(call, filters), .filters = filters)
CT_XZ_INIT(CT_XZ_ENCODER, lzma_stream_encoder_mt, (const lzma_mt *options), (options),
           from_threaded(call, options), .threaded = options)
CT_XZ_INIT(CT_XZ_ENCODER, lzma_alone_encoder, (const lzma_options_lzma *options), (options),
           ct_xz_from_options(call, options), CT_XZ_ALONE, .options = options)
CT_XZ_INIT(CT_XZ_ENCODER, lzma_raw_encoder, (const lzma_filter *filters), (filters),
           from_filters(call, filters), CT_XZ_RAW, .filters = filters)
CT_XZ_INIT(CT_XZ_ENCODER, lzma_block_encoder, (lzma_block * block), (block),
           from_filters(call, block->filters), CT_XZ_BLOCK, .block = block)
CT_XZ_DECODER_INIT(lzma_stream_decoder, (uint64_t limit, uint32_t flags), (limit, flags))
CT_XZ_DECODER_INIT(lzma_auto_decoder, (uint64_t limit, uint32_t flags), (limit, flags))
CT_XZ_DECODER_INIT(lzma_alone_decoder, (uint64_t limit), (limit))
CT_XZ_INIT(CT_XZ_DECODER, lzma_raw_decoder, (const lzma_filter *filters), (filters),
           for_decoder(filters), CT_XZ_RAW, true, .filters = filters)
CT_XZ_INIT(CT_XZ_DECODER, lzma_block_decoder, (lzma_block * block), (block),
           for_decoder(block->filters), CT_XZ_BLOCK, true, .block = block)
CT_XZ_INIT(CT_XZ_INDEXER, lzma_index_encoder, (const lzma_index *index), (index),
           CT_UNKNOWN_SETTINGS, CT_XZ_STREAM)
CT_XZ_INIT(CT_XZ_INDEXER, lzma_index_decoder, (lzma_index * *index, uint64_t limit), (index, limit),
           CT_UNKNOWN_SETTINGS, CT_XZ_STREAM)

CT_TRACKER(ask_version, lzma_ret, LZMA_PROG_ERROR, lzma_filters_update,
           (lzma_stream * stream, const lzma_filter *filters), (stream, filters))
{
    lzma_ret result = real(stream, filters);
    struct ct_stream *tracked = result == LZMA_OK ? ct_stream_find(CT_XZ, stream->internal) : NULL;
    struct ct_settings settings = tracked ? from_filters(call, filters) : CT_UNKNOWN_SETTINGS;
    settings.workers = ct_stream_settings(tracked).workers;
    ct_stream_set(tracked, settings);
    if (ct_is_being_recorded() && tracked)
        ct_xz_remember_update(stream, filters);
    return result;
}

CT_TRACKER(ask_version, void, (void)0, lzma_end, (lzma_stream * stream), (stream))
{
    const struct ct_stream *tracked = stream ? ct_stream_find(CT_XZ, stream->internal) : NULL;
    struct ct_setup setup = tracked && CT_LOAD(tracked->detail) == CT_XZ_ENCODER
                                ? ct_setup_begin(CT_XZ, call->origin.stack_pointer)
                                : (struct ct_setup){ 0 };
    if (tracked)
        ct_stream_forget(CT_XZ, stream->internal);
    real(stream);
    ct_setup_end(&setup, COMPTRACE_COMPRESS, NULL);
}

/* ---- One frame in one call, which bypasses lzma_code ---- */

static CT_INLINE bool entering(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                               const void *dst, const size_t *position)
{
    return position && ct_enter(entry, (struct ct_call_facts){ CT_XZ, direction, NULL, dst });
}

#define ALLOCATOR const lzma_allocator *allocator
#define OUTPUT uint8_t *dst, size_t *dst_position, size_t capacity
#define PASS_OUTPUT dst, dst_position, capacity

/* Options that the codec refused may not be safe to read. */
#define BUFFER_ENCODER(name, parameters, arguments, chosen, ...)                                   \
    CT_WRAPPER(ask_version, lzma_ret, LZMA_PROG_ERROR, name,                                       \
               (CT_LIST parameters, ALLOCATOR, const uint8_t *src, size_t size, OUTPUT),           \
               (CT_LIST arguments, allocator, src, size, PASS_OUTPUT),                             \
               entering(entry, COMPTRACE_COMPRESS, dst, dst_position))                             \
    {                                                                                              \
        size_t start = *dst_position;                                                              \
        lzma_ret result = real(CT_LIST arguments, allocator, src, size, PASS_OUTPUT);              \
        call->evidence.new_context = call->evidence.sets_up = true;                                \
        if (ct_leave(entry, (struct ct_outcome){ { src, size },                                    \
                                                 { ct_at(dst, start), *dst_position - start },     \
                                                 result != LZMA_OK })) {                           \
            if (result == LZMA_OK || result == LZMA_BUF_ERROR)                                     \
                call->settings = chosen;                                                           \
            if (ct_is_being_recorded() && result == LZMA_OK)                                       \
                ct_xz_record(call, (struct ct_xz_choice){ __VA_ARGS__ });                          \
            ct_sample(call);                                                                       \
        }                                                                                          \
        return result;                                                                             \
    }

/* A failed call puts the positions back, so it counts what it was offered. */
#define BUFFER_DECODER(name, parameters, arguments, chain, ...)                                    \
    CT_WRAPPER(ask_version, lzma_ret, LZMA_PROG_ERROR, name,                                       \
               (CT_LIST parameters, ALLOCATOR, const uint8_t *src, size_t *position, size_t size,  \
                OUTPUT),                                                                           \
               (CT_LIST arguments, allocator, src, position, size, PASS_OUTPUT),                   \
               position &&entering(entry, COMPTRACE_DECOMPRESS, dst, dst_position))                \
    {                                                                                              \
        size_t read = *position, written = *dst_position;                                          \
        lzma_ret result = real(CT_LIST arguments, allocator, src, position, size, PASS_OUTPUT);    \
        size_t end = result == LZMA_OK ? *position : CT_MAX(size, read);                           \
        if (ct_leave(entry, (struct ct_outcome){ { ct_at(src, read), end - read },                 \
                                                 { ct_at(dst, written), *dst_position - written }, \
                                                 result != LZMA_OK })) {                           \
            call->settings = for_decoder(result == LZMA_OK ? (chain) : NULL);                      \
            if (ct_is_being_recorded() && result == LZMA_OK)                                       \
                ct_xz_record(call, (struct ct_xz_choice){ __VA_ARGS__ });                          \
            ct_sample(call);                                                                       \
        }                                                                                          \
        return result;                                                                             \
    }

BUFFER_ENCODER(lzma_easy_buffer_encode, (uint32_t preset, lzma_check check), (preset, check),
               from_preset(call, preset), .preset = &preset)
BUFFER_ENCODER(lzma_stream_buffer_encode, (lzma_filter * filters, lzma_check check),
               (filters, check), from_filters(call, filters), .filters = filters)
BUFFER_ENCODER(lzma_block_buffer_encode, (lzma_block * block), (block),
               from_filters(call, block->filters), CT_XZ_BLOCK, .block = block)
BUFFER_ENCODER(lzma_raw_buffer_encode, (const lzma_filter *filters), (filters),
               from_filters(call, filters), CT_XZ_RAW, .filters = filters)
BUFFER_DECODER(lzma_stream_buffer_decode, (uint64_t * limit, uint32_t flags), (limit, flags), NULL,
               CT_XZ_STREAM)
BUFFER_DECODER(lzma_block_buffer_decode, (lzma_block * block), (block), block->filters, CT_XZ_BLOCK,
               true, .block = block)
BUFFER_DECODER(lzma_raw_buffer_decode, (const lzma_filter *filters), (filters), filters, CT_XZ_RAW,
               true, .filters = filters)
