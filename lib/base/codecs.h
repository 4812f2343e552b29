/* The names of codecs and directions. A codec's number is its place in a live file. */
#ifndef CT_BASE_CODECS_H
#define CT_BASE_CODECS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "comptrace.h"

enum ct_codec {
    CT_ZSTD,
    CT_ZLIB,
    CT_LZ4,
    CT_BROTLI,
    CT_SNAPPY,
    CT_XZ,
    CT_BZIP2,
    CT_LIBDEFLATE,
    CT_FIRST_CUSTOM_CODEC,
    CT_CODEC_LIMIT = 32
};

enum { CT_DIRECTIONS = 2, CT_CODEC_NAME_SIZE = 24, CT_ALGORITHM_SIZE = 48 };

/* The built-in codecs, then "custom", which stands for the rest in the `codecs` option; NULL. */
extern const char *const ct_codec_names[];
/* By enum comptrace_direction; NULL. */
extern const char *const ct_direction_names[];

static inline uint64_t ct_codec_bit(unsigned codec)
{
    return UINT64_C(1) << (codec < CT_FIRST_CUSTOM_CODEC ? codec : CT_FIRST_CUSTOM_CODEC);
}

struct link_map;
/* Whether a loaded object holds a copy of a built-in codec, going by a function that we never wrap.
 */
bool ct_is_codec_library(const struct link_map *map, enum ct_codec codec);

bool ct_codec_name_is_valid(const char *name);

/* Writes "zstd:3,21", or as much of it as is known. */
void ct_algorithm_name(char name[CT_ALGORITHM_SIZE], const char *codec, int32_t level,
                       uint32_t window_log);

#endif
