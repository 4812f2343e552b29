/* The real codecs behind one interface, for replay and advise. */
#ifndef CT_CLI_ENGINES_CODERS_CODER_H
#define CT_CLI_ENGINES_CODERS_CODER_H

#include <dlfcn.h>
#include <string.h>

#include "profile/call_buffer.h"

/* How a codec frame is to be made. */
struct ct_coder_settings {
    /*
     * A call to imitate: its codec, level and window. Its function and its first compressed bytes
     * choose the framing, such as gzip or zlib. Where they are zeroed, the codec's default is used.
     */
    struct ct_recorded_call call;
    bool is_one_shot;       /* the whole frame comes in one call */
    bool is_level_replaced; /* so the parameters that go with the recorded one do not hold */
    const void *dictionary;
    size_t dictionary_size;
    struct ct_parameters parameters, dictionary_parameters;
    void *digests[CT_DIRECTIONS]; /* of the dictionary; a round trip fills them in */
    void *chain;                  /* as `link_block` left it, or NULL */
};

struct ct_io {
    const char *input;
    char *output;
    size_t input_left, output_left;
};

/* An encoder is done once it has all its input and has flushed; a decoder, at the frame's end. */
enum ct_step_result { CT_STEP_AGAIN, CT_STEP_DONE, CT_STEP_FAILED };

struct ct_coder_functions {
    /* Makes `*state`, or resets one that an earlier frame left. */
    bool (*start)(void **state, const struct ct_coder_settings *settings);
    enum ct_step_result (*step)(void *state, const struct ct_coder_settings *settings,
                                struct ct_io *io, enum ct_flush flush);
    void (*release)(void *state);
};

struct ct_digester {
    /* NULL, or prepares the dictionary for many frames. It returns NULL if the program did not. */
    void *(*digest)(const struct ct_coder_settings *settings);
    void (*release)(void *digest);
};

struct ct_coder {
    /* NULL if the codec is linked in. Otherwise it finds its functions, or returns false. */
    bool (*load)(void *library);
    struct ct_coder_functions encoder, decoder;
    struct ct_digester digesters[CT_DIRECTIONS];
    /* NULL for always. Without streams, a step is a whole block, and is given room for it all. */
    bool (*has_streams)(const struct ct_coder_settings *settings);
    /* NULL if the codec cannot train a dictionary. Returns the dictionary's size, or 0. */
    size_t (*train)(void *dictionary, size_t capacity, const void *samples, const size_t *sizes,
                    unsigned count);
    /* For lz4. Makes `*chain`, or moves it on to its next block, which has these bytes. */
    void (*link_block)(void **chain, const struct ct_coder_settings *settings, const char *bytes,
                       size_t size);
    void (*free_chain)(void *chain);
    /* Its encoder's settings are in the frame's header, which comes only with the first output. */
    bool needs_frame_header;
    bool writes_deflate;                  /* so any other such codec can read its output */
    const struct ct_zlib_functions *zlib; /* for the coders in zlib_like.h */
    int32_t lowest_level, default_level, highest_level;
    int32_t levels_to_try[12]; /* rising, and ended by one that is not higher */
};

#define CT_CODER(constant) ct_coder_of_##constant

/* For `load`. False if the library lacks the function. */
#define CT_LOAD_FUNCTION(pointer, library, name)                                                   \
    ((pointer) = (__typeof__(pointer))dlsym(library, name))

/* NULL for a codec that the command was built without, or whose library it cannot load. */
const struct ct_coder *ct_coder_for(unsigned codec);
/* The library that the command would load for this codec, or NULL if it is not loaded so. */
const char *ct_coder_library(unsigned codec);
/* The codec that stands for this one's format: zlib for all that write deflate, or else itself. */
unsigned ct_format_of(unsigned codec);

static inline const struct ct_coder_functions *
ct_coder_functions(unsigned codec, enum comptrace_direction direction)
{
    const struct ct_coder *coder = ct_coder_for(codec);
    return direction == COMPTRACE_COMPRESS ? &coder->encoder : &coder->decoder;
}

static inline bool ct_has_streams(const struct ct_coder_settings *settings)
{
    const struct ct_coder *coder = ct_coder_for(settings->call.codec);
    return !coder->has_streams || coder->has_streams(settings);
}

/* The settings' level, or the default if the codec has no such level. */
static inline int32_t ct_level_of(const struct ct_coder_settings *settings)
{
    const struct ct_coder *coder = ct_coder_for(settings->call.codec);
    int32_t level = settings->call.level;
    return level >= coder->lowest_level && level <= coder->highest_level ? level
                                                                         : coder->default_level;
}

static inline int32_t ct_level_of_dictionary(const struct ct_coder_settings *settings)
{
    int32_t level = ct_level_of(settings);
    return settings->is_level_replaced
               ? level
               : (int32_t)ct_parameter_or(settings->dictionary_parameters, CT_KEY_DICTIONARY_LEVEL,
                                          (uint64_t)level);
}

/* An enum ct_dictionary_way. */
static inline uint64_t ct_way_of(const struct ct_coder_settings *settings)
{
    return ct_parameter_or(settings->dictionary_parameters, CT_KEY_DICTIONARY_WAY, CT_WAY_PREPARED);
}

static inline bool ct_frame_starts_with(const struct ct_coder_settings *settings,
                                        const char *signature, size_t size)
{
    return settings->call.head_size >= size && memcmp(settings->call.head, signature, size) == 0;
}

static inline bool ct_function_contains(const struct ct_coder_settings *settings, const char *part)
{
    return strstr(settings->call.function, part);
}

static inline void ct_io_advance(struct ct_io *io, size_t input, size_t output)
{
    io->input += input;
    io->input_left -= input;
    io->output += output;
    io->output_left -= output;
}

/* For streams with zlib's field names. CT_LARGEST_RECORD keeps the sizes within 32 bits. */
#define CT_IO_TO_STREAM(stream, io)                                                                \
    ((stream)->next_in = (void *)(io)->input, (stream)->avail_in = (unsigned)(io)->input_left,     \
     (stream)->next_out = (void *)(io)->output, (stream)->avail_out = (unsigned)(io)->output_left)
#define CT_IO_FROM_STREAM(stream, io)                                                              \
    ct_io_advance(io, (io)->input_left - (stream)->avail_in,                                       \
                  (io)->output_left - (stream)->avail_out)

#endif
