#include "cli/engines/coders/zlib_like.h"

static struct ct_zlib_functions functions;

static bool load(void *library)
{
    return ct_zlib_load(&functions, library, "zng_");
}

const struct ct_coder CT_CODER(CT_ZLIB_NG) = { CT_ZLIB_LIKE(functions), .load = load,
                                               .highest_level = 9,
                                               .levels_to_try = { 1, 2, 4, 6, 9 } };
