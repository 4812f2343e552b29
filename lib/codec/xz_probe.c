/*
 * The initialisers have no names, so each kind of coder is begun once more, with an allocator that
 * has room for the state alone. liblzma notes the initialiser there, asks for more, and gives up.
 */
#include "codec/xz_probe.h"

#include <stdalign.h>

enum { LARGEST_STRUCT = 256, SMALLEST_DICTIONARY = 4096 };

struct probe {
    alignas(max_align_t) char state[LARGEST_STRUCT];
    bool has_state;
    uintptr_t initialiser;
};

static void *allocate(void *context, size_t count, size_t size)
{
    struct probe *probe = context;
    if (probe->has_state)
        probe->initialiser = ct_xz_initialiser(probe->state);
    else if ((probe->has_state = count * size <= sizeof probe->state))
        return probe->state;
    return NULL;
}

static void release(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

/* What each function takes after the stream. */
enum arguments { PRESET, LIMIT_AND_FLAGS, LIMIT, OPTIONS, THREADS, LZMA1_FILTER, LZMA2_FILTER };

static const struct coder {
    enum ct_function function;
    enum arguments arguments;
    enum ct_xz_role role;
} coders[] = {
    { CT_FUNCTION_lzma_easy_encoder, PRESET, CT_XZ_ENCODER },
    { CT_FUNCTION_lzma_stream_encoder_mt, THREADS, CT_XZ_ENCODER },
    { CT_FUNCTION_lzma_alone_encoder, OPTIONS, CT_XZ_ENCODER },
    { CT_FUNCTION_lzma_raw_encoder, LZMA1_FILTER, CT_XZ_ENCODER },
    { CT_FUNCTION_lzma_raw_encoder, LZMA2_FILTER, CT_XZ_ENCODER },
    { CT_FUNCTION_lzma_stream_decoder, LIMIT_AND_FLAGS, CT_XZ_DECODER },
    { CT_FUNCTION_lzma_stream_decoder_mt, THREADS, CT_XZ_DECODER },
    { CT_FUNCTION_lzma_auto_decoder, LIMIT_AND_FLAGS, CT_XZ_DECODER },
    { CT_FUNCTION_lzma_lzip_decoder, LIMIT_AND_FLAGS, CT_XZ_DECODER },
    { CT_FUNCTION_lzma_alone_decoder, LIMIT, CT_XZ_DECODER },
    { CT_FUNCTION_lzma_raw_decoder, LZMA1_FILTER, CT_XZ_DECODER },
    { CT_FUNCTION_lzma_raw_decoder, LZMA2_FILTER, CT_XZ_DECODER },
};

static void begin(uintptr_t function, enum arguments arguments, lzma_stream *stream)
{
    union {
        char zeros[LARGEST_STRUCT];
        lzma_mt threads;
        lzma_options_lzma options;
    } settings = { 0 };
    if (arguments == THREADS)
        settings.threads.threads = 1;
    else
        settings.options.dict_size = SMALLEST_DICTIONARY;
    lzma_filter filters[] = { { arguments == LZMA1_FILTER ? LZMA_FILTER_LZMA1 : LZMA_FILTER_LZMA2,
                                &settings },
                              { LZMA_VLI_UNKNOWN, NULL } };
    switch (arguments) {
    case PRESET:
        ((lzma_ret(*)(lzma_stream *, uint32_t, lzma_check))function)(stream, 0, LZMA_CHECK_NONE);
        break;
    case LIMIT_AND_FLAGS:
        ((lzma_ret(*)(lzma_stream *, uint64_t, uint32_t))function)(stream, UINT64_MAX, 0);
        break;
    case LIMIT:
        ((lzma_ret(*)(lzma_stream *, uint64_t))function)(stream, UINT64_MAX);
        break;
    case OPTIONS:
    case THREADS:
        ((lzma_ret(*)(lzma_stream *, const void *))function)(stream, &settings);
        break;
    case LZMA1_FILTER:
    case LZMA2_FILTER:
        ((lzma_ret(*)(lzma_stream *, const lzma_filter *))function)(stream, filters);
        break;
    }
}

static uintptr_t initialiser_behind(uintptr_t function, enum arguments arguments)
{
    struct probe probe = { 0 };
    const lzma_allocator allocator = { allocate, release, &probe };
    union {
        char zeros[LARGEST_STRUCT];
        lzma_stream stream;
    } scratch = { 0 };
    scratch.stream.allocator = &allocator;
    begin(function, arguments, &scratch.stream);
    return probe.initialiser;
}

enum ct_xz_role ct_xz_probe(uintptr_t initialiser, uintptr_t sibling, bool *has_workers)
{
    for (const struct coder *coder = coders; initialiser && coder < coders + CT_COUNT(coders);
         coder++) {
        uintptr_t function = ct_door_helper(coder->function, sibling);
        if (function && initialiser_behind(function, coder->arguments) == initialiser) {
            *has_workers = coder->arguments == THREADS;
            return coder->role;
        }
    }
    return CT_XZ_UNKNOWN;
}
