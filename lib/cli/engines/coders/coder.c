#include "cli/engines/coders/coder.h"

#include "catalog/functions.h"

/* Weak, because a coder is left out where its codec's header is missing. */
#define CT_CODEC(constant, ...)                                                                    \
    __attribute__((weak)) extern const struct ct_coder CT_CODER(constant);
#include "catalog/codecs.def"
#undef CT_CODEC

static const struct ct_coder *built_coder(unsigned codec)
{
    static const struct ct_coder *const coders[CT_CODEC_ROWS] = {
#define CT_CODEC(constant, ...) [CT_CODEC_ROW(constant)] = &CT_CODER(constant),
#include "catalog/codecs.def"
#undef CT_CODEC
    };
    unsigned row = ct_codec_row(codec);
    return row < CT_CODEC_ROWS ? coders[row] : NULL;
}

const char *ct_coder_library(unsigned codec)
{
    const struct ct_coder *coder = built_coder(codec);
    for (size_t i = 0; coder && coder->load && i < CT_LIBRARY_COUNT; i++)
        if (ct_libraries[i].codec == codec)
            return ct_libraries[i].soname;
    return NULL;
}

unsigned ct_format_of(unsigned codec)
{
    const struct ct_coder *coder = built_coder(codec);
    return coder && coder->writes_deflate ? CT_ZLIB : codec;
}

const struct ct_coder *ct_coder_for(unsigned codec)
{
    static uint64_t tried, loaded;
    const struct ct_coder *coder = built_coder(codec);
    if (!coder || !coder->load)
        return coder;
    uint64_t bit = ct_codec_bit(codec);
    if (!(tried & bit)) {
        void *library = dlopen(ct_coder_library(codec), RTLD_NOW | RTLD_LOCAL);
        tried |= bit;
        loaded |= library && coder->load(library) ? bit : 0;
    }
    return loaded & bit ? coder : NULL;
}
