/* The coder that zlib, zlib-ng and miniz share. Each brings its functions, in ct_coder's `zlib`. */
#ifndef CT_CLI_ENGINES_CODERS_ZLIB_LIKE_H
#define CT_CLI_ENGINES_CODERS_ZLIB_LIKE_H

#include "cli/engines/coders/coder.h"

struct z_stream_s;

struct ct_zlib_functions {
    int (*deflate_init)(struct z_stream_s *, int level, int method, int bits, int memory,
                        int strategy);
    int (*deflate_reset)(struct z_stream_s *);
    int (*deflate)(struct z_stream_s *, int flush);
    int (*deflate_end)(struct z_stream_s *);
    int (*inflate_init)(struct z_stream_s *, int bits);
    int (*inflate_reset)(struct z_stream_s *);
    int (*inflate)(struct z_stream_s *, int flush);
    int (*inflate_end)(struct z_stream_s *);
    /* miniz lacks these three. */
    int (*deflate_params)(struct z_stream_s *, int level, int strategy);
    int (*deflate_dictionary)(struct z_stream_s *, const unsigned char *bytes, unsigned size);
    int (*inflate_dictionary)(struct z_stream_s *, const unsigned char *bytes, unsigned size);
    bool lacks_block_flush;
};

/* Finds them under zlib's names with this prefix. */
bool ct_zlib_load(struct ct_zlib_functions *functions, void *library, const char *prefix);

bool ct_zlib_start_encoder(void **state, const struct ct_coder_settings *settings);
enum ct_step_result ct_zlib_encode(void *state, const struct ct_coder_settings *settings,
                                   struct ct_io *io, enum ct_flush flush);
bool ct_zlib_start_decoder(void **state, const struct ct_coder_settings *settings);
enum ct_step_result ct_zlib_decode(void *state, const struct ct_coder_settings *settings,
                                   struct ct_io *io, enum ct_flush flush);
void ct_zlib_release(void *state);

/* The fields of a struct ct_coder that all three have alike. */
#define CT_ZLIB_LIKE(functions)                                                                    \
    .encoder = { ct_zlib_start_encoder, ct_zlib_encode, ct_zlib_release },                         \
    .decoder = { ct_zlib_start_decoder, ct_zlib_decode, ct_zlib_release }, .zlib = &(functions),   \
    .writes_deflate = true, .default_level = 6

#endif
