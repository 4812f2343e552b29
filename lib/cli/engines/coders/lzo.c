/* A recorded call is made again with its own function. Anything else is LZO1X. */
#include <stdio.h>
#include <stdlib.h>

#include "catalog/abi/lzo.h"
#include "catalog/functions.h"
#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

#define BUFFERS const void *src, lzo_uint size, void *dst, lzo_uint *dst_size, void *memory
#define DICTIONARY const void *dictionary, lzo_uint dictionary_size
typedef int plain_function(BUFFERS);
typedef int leveled_function(BUFFERS, int level);
typedef int dictionary_function(BUFFERS, DICTIONARY);
typedef int thorough_function(BUFFERS, DICTIONARY, lzo_callback_t *progress, int level);

/* LZO1B's thorough compressor needs the most. */
enum { WORK_MEMORY = 3 * 65536 * 8 };

struct state {
    char recorded[CT_FUNCTION_SIZE], suffix[CT_FUNCTION_SIZE];
    void *function; /* the one that was last found for those two */
    void *memory;
};

static void *lzo;

static bool load(void *library)
{
    return dlsym(lzo = library, "lzo1x_999_compress_level");
}

static bool has_streams(const struct ct_coder_settings *settings)
{
    (void)settings;
    return false;
}

/* A recording may come from anywhere, so only the functions that we wrap are called. */
static bool is_wrapped(const char *name)
{
    for (unsigned i = ct_library_starts[CT_LZO_LIBRARY]; i < ct_library_starts[CT_LZO_LIBRARY + 1];
         i++)
        if (ct_is_wrapped(i) && strcmp(ct_functions[i].name, name) == 0)
            return true;
    return false;
}

/* The function with this suffix in the recorded one's format, or NULL. */
static void *find(struct state *state, const struct ct_coder_settings *settings, const char *suffix)
{
    const char *recorded = settings->call.function[0] ? settings->call.function : "lzo1x";
    if (strcmp(state->recorded, recorded) == 0 && strcmp(state->suffix, suffix) == 0)
        return state->function;
    char name[2 * CT_FUNCTION_SIZE];
    snprintf(name, sizeof name, "%.*s%s", (int)strcspn(recorded, "_"), recorded, suffix);
    snprintf(state->recorded, sizeof state->recorded, "%s", recorded);
    snprintf(state->suffix, sizeof state->suffix, "%s", suffix);
    return state->function = is_wrapped(name) ? dlsym(lzo, name) : NULL;
}

static bool start(void **slot, const struct ct_coder_settings *settings)
{
    (void)settings;
    return (*slot = *slot ? *slot : ct_check_alloc(calloc(1, sizeof(struct state))));
}

/* lzo is not told the room. A step has more than the eighth that a block can grow by. */
static int compress(struct state *state, const struct ct_coder_settings *settings,
                    const struct ct_io *io, lzo_uint *written)
{
    const char *suffix = strchr(settings->call.function, '_');
    int level = ct_level_of(settings);
    if (!suffix || !strstr(suffix, "_compress"))
        suffix = level > 1 ? "_999_compress_level" : "_1_compress";
    if (strstr(suffix, "_dict"))
        suffix = "_999_compress_level";
    void *function = find(state, settings, suffix);
    if (!function)
        return LZO_E_ERROR;
    state->memory = state->memory ? state->memory : ct_check_alloc(calloc(1, WORK_MEMORY));
    if (strstr(suffix, "_level"))
        return ((thorough_function *)function)(io->input, io->input_left, io->output, written,
                                               state->memory, settings->dictionary,
                                               settings->dictionary_size, NULL, level);
    if (ct_function_contains(settings, "1b_compress") ||
        ct_function_contains(settings, "1c_compress"))
        return ((leveled_function *)function)(io->input, io->input_left, io->output, written,
                                              state->memory, settings->call.level);
    return ((plain_function *)function)(io->input, io->input_left, io->output, written,
                                        state->memory);
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    lzo_uint written = 0;
    if (compress(state, settings, io, &written) != LZO_E_OK)
        return CT_STEP_FAILED;
    ct_io_advance(io, io->input_left, written);
    return CT_STEP_DONE;
}

static int decompress(struct state *state, const struct ct_coder_settings *settings,
                      const struct ct_io *io, lzo_uint *written)
{
    /* LZO1 and LZO1A have no decoder that checks its input, so they read only our own output. */
    bool is_unchecked =
        ct_function_contains(settings, "lzo1_") || ct_function_contains(settings, "lzo1a_");
    if (is_unchecked && settings->call.direction == COMPTRACE_DECOMPRESS)
        return LZO_E_ERROR;
    void *function = find(state, settings,
                          settings->dictionary ? "_decompress_dict_safe"
                          : is_unchecked       ? "_decompress"
                                               : "_decompress_safe");
    if (!function)
        return LZO_E_ERROR;
    return settings->dictionary
               ? ((dictionary_function *)function)(io->input, io->input_left, io->output, written,
                                                   NULL, settings->dictionary,
                                                   settings->dictionary_size)
               : ((plain_function *)function)(io->input, io->input_left, io->output, written, NULL);
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    lzo_uint written = io->output_left;
    if (decompress(state, settings, io, &written) != LZO_E_OK)
        return CT_STEP_FAILED;
    ct_io_advance(io, io->input_left, written);
    return CT_STEP_DONE;
}

static void release(void *state)
{
    free(((struct state *)state)->memory);
    free(state);
}

const struct ct_coder CT_CODER(CT_LZO) = { .load = load,
                                           .encoder = { start, encode, release },
                                           .decoder = { start, decode, release },
                                           .has_streams = has_streams,
                                           .lowest_level = 1,
                                           .default_level = 1,
                                           .highest_level = 9,
                                           .levels_to_try = { 1, 3 } };
