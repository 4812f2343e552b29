/* What the user will accept, and knows of the data's readers. */
#ifndef CT_CLI_ENGINES_ADVICE_WISHES_H
#define CT_CLI_ENGINES_ADVICE_WISHES_H

#include "catalog/codecs.h"

/* A set of formats has the ct_codec_bit of each ct_format_of, and these. */
#define CT_UNCOMPRESSED_FORMAT (UINT64_C(1) << CT_CODEC_ROWS)
#define CT_DICTIONARY_FORMAT (CT_UNCOMPRESSED_FORMAT << 1)
#define CT_ALL_FORMATS UINT64_MAX

#define CT_READS_AS_RECORDED (-1)

struct ct_wishes {
    double tolerance; /* as in struct ct_advice */
    uint64_t formats; /* the new ones that may be tried; a site's own always may */
    double reads;     /* of each byte that is written */
};

/* Reads a list like "gzip,brotli", or ends the command with an error on `flag`. */
uint64_t ct_parse_formats(const char *flag, const char *list);

#endif
