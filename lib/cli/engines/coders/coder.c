#include "cli/engines/coders/coder.h"

/* Weak, because a coder is left out where its codec's header is missing. */
#define CT_CODEC(constant, number, name, ...)                                                      \
    __attribute__((weak)) extern const struct ct_coder ct_##name##_coder;
#include "catalog/codecs.def"
#undef CT_CODEC

const struct ct_coder *ct_coder_for(unsigned codec)
{
    static const struct ct_coder *const coders[CT_CODEC_ROWS] = {
#define CT_CODEC(constant, number, name, ...) [CT_CODEC_ROW(number)] = &ct_##name##_coder,
#include "catalog/codecs.def"
#undef CT_CODEC
    };
    unsigned row = ct_codec_row(codec);
    return row < CT_CODEC_ROWS ? coders[row] : NULL;
}
