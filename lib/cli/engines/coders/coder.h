/* The real codecs behind one interface, for replay and advise. */
#ifndef CT_CLI_ENGINES_CODERS_CODER_H
#define CT_CLI_ENGINES_CODERS_CODER_H

#include <string.h>

#include "profile/call_buffer.h"

/* How a frame is to be made. */
struct ct_recipe {
    /* Its settings, and for the framing its function, detail and head. Those are zeroed for the
     * codec's usual. */
    struct ct_recorded_call like;
    bool is_whole; /* it comes in one call */
    const void *dictionary;
    size_t dictionary_size;
};

struct ct_io {
    const char *input;
    char *output;
    size_t input_left, output_left;
};

/* An encoder is done when it has taken its input and flushed as asked, and a decoder at its frame's
 * end. */
enum ct_progress { CT_GO_ON, CT_DONE, CT_BROKEN };

struct ct_half {
    /* Makes `*state`, or resets one that an earlier frame left. */
    bool (*start)(void **state, const struct ct_recipe *recipe);
    enum ct_progress (*step)(void *state, const struct ct_recipe *recipe, struct ct_io *io,
                             enum ct_flush flush);
    void (*release)(void *state);
};

struct ct_coder {
    struct ct_half encoder, decoder;
    /* NULL if it always has. Without streams, one step is one block, and gets all the room that it
     * needs. */
    bool (*has_streams)(const struct ct_recipe *recipe);
    /* zstd's alone. Returns the dictionary's size, or 0. */
    size_t (*train)(void *dictionary, size_t capacity, const void *samples, const size_t *sizes,
                    unsigned count);
    bool needs_head; /* which a stream gives only with its first output */
    int32_t lowest_level, usual_level, highest_level;
    int32_t useful_levels[12]; /* rising, and ended by one that is not higher */
};

/* NULL for a codec that the command was built without. */
const struct ct_coder *ct_coder_for(unsigned codec);

static inline int32_t ct_level_in(const struct ct_recipe *recipe)
{
    const struct ct_coder *coder = ct_coder_for(recipe->like.codec);
    int32_t level = recipe->like.level;
    return level >= coder->lowest_level && level <= coder->highest_level ? level
                                                                         : coder->usual_level;
}

static inline bool ct_head_is(const struct ct_recipe *recipe, const char *signature, size_t size)
{
    return recipe->like.head_size >= size && memcmp(recipe->like.head, signature, size) == 0;
}

static inline bool ct_function_has(const struct ct_recipe *recipe, const char *part)
{
    return strstr(recipe->like.function, part);
}

static inline void ct_io_advance(struct ct_io *io, size_t input, size_t output)
{
    io->input += input;
    io->input_left -= input;
    io->output += output;
    io->output_left -= output;
}

/* For the codecs whose streams are like zlib's. Sizes are within CT_LARGEST_RECORD and its bound.
 */
#define CT_LOAD_STREAM(stream, io)                                                                 \
    ((stream)->next_in = (void *)(io)->input, (stream)->avail_in = (unsigned)(io)->input_left,     \
     (stream)->next_out = (void *)(io)->output, (stream)->avail_out = (unsigned)(io)->output_left)
#define CT_UNLOAD_STREAM(stream, io)                                                               \
    ct_io_advance(io, (io)->input_left - (stream)->avail_in,                                       \
                  (io)->output_left - (stream)->avail_out)

#endif
