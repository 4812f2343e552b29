#include "codec/zstd_context.h"

#include <string.h>

/* Offsets in ZSTD_CCtx_params. */
enum {
    WINDOW_LOG = 4,
    STRATEGY = 28,
    LEVEL = 44,
    FORCE_WINDOW = 48,
    WORKERS = 76,
    INPUT_MODE = 124
};

/*
 * A ZSTD_CCtx starts with its stage. Then come the requested, the applied and, from 1.5.0, the
 * simple API's parameters, and after those the dictionary's ID and size.
 */
enum { STAGE = 0, REQUESTED = 16, HAS_SIMPLE_PARAMETERS = 10500 };
enum { SMALLEST_WINDOW_LOG = 10, LARGEST_WINDOW_LOG = 31, STRATEGIES = 9 };

static const struct layout {
    unsigned first, last; /* versions */
    size_t parameters_size;
} layouts[] = { { 10409, 10410, 168 },
                { 10500, 10502, 176 },
                { 10504, 10505, 208 },
                { 10506, 10506, 216 },
                { 10507, 10507, 224 } };

static int32_t field(const void *base, size_t offset)
{
    int32_t value;
    memcpy(&value, (const char *)base + offset, sizeof value);
    return value;
}

bool ct_zstd_trace_is_known(unsigned version)
{
    return version >= 10409 && version < 10600;
}

static bool read_parameters(const void *parameters, struct ct_settings *settings)
{
    int32_t window_log = field(parameters, WINDOW_LOG), strategy = field(parameters, STRATEGY);
    int32_t level = field(parameters, LEVEL);
    if (window_log < SMALLEST_WINDOW_LOG || window_log > LARGEST_WINDOW_LOG || strategy < 1 ||
        strategy > STRATEGIES)
        return false;
    settings->level = level ? level : COMPTRACE_LEVEL_UNKNOWN; /* 0: raw parameters, no level */
    settings->window_log = (uint8_t)window_log;
    settings->workers = (uint16_t)field(parameters, WORKERS);
    return true;
}

struct ct_settings ct_zstd_trace_settings(const struct ct_zstd_trace *trace)
{
    struct ct_settings settings = CT_UNKNOWN_SETTINGS;
    if (trace->parameters)
        read_parameters(trace->parameters, &settings);
    if (trace->dictionary_size)
        settings.flags = COMPTRACE_DICTIONARY;
    return settings;
}

/*
 * Without a version, the shortest layout that fits is the one: where a shorter one has its window
 * log, the longer ones have the upper half of a size or a pointer, or a switch.
 */
bool ct_zstd_applied_settings(const void *context, unsigned version, struct ct_settings *settings)
{
    for (const struct layout *each = layouts; each < layouts + CT_COUNT(layouts); each++) {
        size_t size = each->parameters_size;
        if ((version && (version < each->first || version > each->last)) ||
            !read_parameters((const char *)context + REQUESTED + size, settings))
            continue;
        if (field(context, REQUESTED + (each->first >= HAS_SIMPLE_PARAMETERS ? 3 : 2) * size + 8))
            settings->flags |= COMPTRACE_DICTIONARY;
        return true;
    }
    return false;
}

bool ct_zstd_wants_workers(const void *context)
{
    return field(context, REQUESTED + WORKERS) > 0;
}

enum ct_zstd_producer ct_zstd_producer(const struct ct_zstd_trace *trace)
{
    const char *context = trace->compress_context, *applied = trace->parameters;
    if (trace->streaming)
        return CT_ZSTD_STREAM;
    /* A worker's context has never served ZSTD_compress2 or the simple API. */
    const char *simple = applied + (applied - context - REQUESTED);
    if (field(context, REQUESTED + INPUT_MODE) ||
        (trace->version >= HAS_SIMPLE_PARAMETERS && field(simple, WINDOW_LOG)))
        return CT_ZSTD_ONE_CALL;
    /* All jobs but the last leave their frame open, and all but the first force the window. */
    return field(context, STAGE) || field(applied, FORCE_WINDOW) ? CT_ZSTD_JOB : CT_ZSTD_JOB_OR_RAW;
}

bool ct_zstd_read_frame_header(const uint8_t *frame, size_t size, struct ct_settings *settings)
{
    static const uint8_t magic[] = { 0x28, 0xb5, 0x2f, 0xfd };
    enum { DESCRIPTOR = 4, WINDOW = 5, DICTIONARY_BITS = 0x03, SINGLE_SEGMENT = 0x20 };
    if (size <= DESCRIPTOR || memcmp(frame, magic, sizeof magic) != 0)
        return false;
    if (frame[DESCRIPTOR] & DICTIONARY_BITS)
        settings->flags |= COMPTRACE_DICTIONARY;
    if (size > WINDOW && !(frame[DESCRIPTOR] & SINGLE_SEGMENT))
        settings->window_log = (uint8_t)(SMALLEST_WINDOW_LOG + (frame[WINDOW] >> 3));
    return true;
}
