#include "cli/coders/coder.h"

__attribute__((weak)) extern const struct ct_coder ct_zstd_coder, ct_zlib_coder, ct_lz4_coder,
    ct_brotli_coder, ct_snappy_coder, ct_xz_coder, ct_bzip2_coder, ct_libdeflate_coder;

const struct ct_coder *ct_coder_for(unsigned codec)
{
    static const struct ct_coder *const coders[CT_FIRST_CUSTOM_CODEC] = {
        [CT_ZSTD] = &ct_zstd_coder,     [CT_ZLIB] = &ct_zlib_coder,
        [CT_LZ4] = &ct_lz4_coder,       [CT_BROTLI] = &ct_brotli_coder,
        [CT_SNAPPY] = &ct_snappy_coder, [CT_XZ] = &ct_xz_coder,
        [CT_BZIP2] = &ct_bzip2_coder,   [CT_LIBDEFLATE] = &ct_libdeflate_coder,
    };
    return codec < CT_FIRST_CUSTOM_CODEC ? coders[codec] : NULL;
}
