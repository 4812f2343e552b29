/* What is known of each codec. The rows are in codecs.def. */
#ifndef CT_CATALOG_CODECS_H
#define CT_CATALOG_CODECS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"
#include "comptrace.h"

/*
 * Live files and recordings store a codec's number. The numbers from CT_FIRST_CUSTOM_CODEC to
 * CT_LAST_CUSTOM_CODEC belong to the codecs that hosts report themselves, for good. The first eight
 * built-in codecs lie below them, and any later one takes the next number above.
 */
enum ct_codec {
#define CT_CODEC(constant, number, ...) constant = number,
#include "catalog/codecs.def"
#undef CT_CODEC
    CT_FIRST_CUSTOM_CODEC = 8,
    CT_LAST_CUSTOM_CODEC = 31,
    CT_CODEC_LIMIT = 48
};

enum {
#define CT_CODEC(...) 1 +
    CT_CODEC_ROWS = (
#include "catalog/codecs.def"
        1) /* all custom codecs share a row */
#undef CT_CODEC
};

enum { CT_DIRECTIONS = 2, CT_CODEC_NAME_SIZE = 24, CT_ALGORITHM_SIZE = 48 };

/*
 * Bytes to search a binary for. The first is kept apart from the rest, or every program that holds
 * this table would match them all.
 */
struct ct_byte_pattern {
    char first;
    const char *rest;
    size_t rest_size;
};

#define CT_BYTE_PATTERN(first, rest)                                                               \
    {                                                                                              \
        first, rest, sizeof(rest) - 1                                                              \
    }

/* Anything but the name may be missing. */
struct ct_codec_info {
    const char *name;
    enum ct_codec number;
    int32_t high_level;          /* from here on, the time grows much faster than the ratio */
    uint32_t setup_bytes;        /* of input that take as long as a new context, if over 8 KiB */
    uint8_t flush_bytes;         /* that a flush adds to the output, at the least */
    bool level_0_stores;         /* and so shrinks nothing, whatever the data */
    const char *library;         /* how its soname starts */
    const char *file_layer_call; /* the stream call that its file functions make */
    struct ct_byte_pattern wrapper_mark;  /* a name that its member of libcomptrace.a holds */
    struct ct_byte_pattern code_marks[2]; /* constants that even a stripped copy holds */
    const char *lower_level_advice, *reuse_advice;
};

/* By ct_codec_row. The custom codecs' row is named "custom". */
extern const struct ct_codec_info ct_codecs[CT_CODEC_ROWS];
/* The rows' names, then NULL. */
extern const char *const ct_codec_names[CT_CODEC_ROWS + 1];
/* By enum comptrace_direction, then NULL. */
extern const char *const ct_direction_names[];

/* A macro, because initialisers need it too. */
#define CT_CODEC_ROW(codec)                                                                        \
    ((codec) > CT_LAST_CUSTOM_CODEC    ? (codec)-CT_LAST_CUSTOM_CODEC + CT_FIRST_CUSTOM_CODEC      \
     : (codec) > CT_FIRST_CUSTOM_CODEC ? CT_FIRST_CUSTOM_CODEC                                     \
                                       : (codec))

/* Numbers the codecs without gaps, for arrays and sets. */
static inline unsigned ct_codec_row(unsigned codec)
{
    return CT_CODEC_ROW(codec);
}

/* A set of codecs, as in the `codecs` option, has a bit for each row. */
static inline uint64_t ct_codec_bit(unsigned codec)
{
    return UINT64_C(1) << ct_codec_row(codec);
}

static inline bool ct_codec_is_custom(unsigned codec)
{
    return codec >= CT_FIRST_CUSTOM_CODEC && codec <= CT_LAST_CUSTOM_CODEC;
}

/* A number that this release does not know gets the custom codecs' row too. */
const struct ct_codec_info *ct_codec_info(unsigned codec);
/* The built-in codec with this name, or NULL. */
const struct ct_codec_info *ct_codec_named(const char *name);

/* The codec whose shared library has this file name, or NULL. */
const struct ct_codec_info *ct_codec_in_library(const char *file_name);

bool ct_codec_name_is_valid(const char *name);

/* Adds "zstd level 3", or the codec alone if the level is unknown. */
void ct_add_setting(struct ct_text *text, const char *codec, int32_t level);

/* Writes "zstd:3,21", or as much of it as is known. */
void ct_algorithm_name(char name[CT_ALGORITHM_SIZE], const char *codec, int32_t level,
                       uint32_t window_log);

#endif
