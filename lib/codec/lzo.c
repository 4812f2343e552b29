/* Wrappers for the three functions of minilzo, which are all that most programs use of lzo. */
#include "codec/lzo_calls.h"

/* Programs that carry just one algorithm lack it. */
#pragma weak lzo_version
CT_DECLARE_HELPER(lzo_version);

unsigned ct_lzo_version(uintptr_t function)
{
    __typeof__(&lzo_version) ask = CT_HELPER(lzo_version, function);
    return ask ? ct_version_from(CT_VERSION_NIBBLES, ask()) : 0;
}

#define WRAPPER(name, direction, settings)                                                         \
    CT_WRAPPER(ct_lzo_version, int, LZO_E_ERROR, name, (CT_LZO_BUFFERS), (CT_LZO_PASS),            \
               ct_lzo_enter(entry, direction, CT_LEAF, dst, size, true))                           \
    {                                                                                              \
        int result = real(CT_LZO_PASS);                                                            \
        ct_finish(entry, ct_lzo_outcome(result, src, size, dst, dst_size), settings);              \
        return result;                                                                             \
    }

WRAPPER(lzo1x_1_compress, COMPTRACE_COMPRESS, ct_level(1, 0))
WRAPPER(lzo1x_decompress, COMPTRACE_DECOMPRESS, CT_UNKNOWN_SETTINGS)
WRAPPER(lzo1x_decompress_safe, COMPTRACE_DECOMPRESS, CT_UNKNOWN_SETTINGS)
