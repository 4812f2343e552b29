/* What we use of zlib-ng.h, beside what it has in common with zlib.h. */
#ifndef CT_CATALOG_ABI_ZLIB_NG_H
#define CT_CATALOG_ABI_ZLIB_NG_H

#include <stddef.h>
#include <stdint.h>

#include "catalog/abi/zlib.h"

typedef enum { Z_DEFLATE_LEVEL = 0, Z_DEFLATE_STRATEGY = 1 } zng_deflate_param;

typedef struct {
    zng_deflate_param param;
    void *buf;
    size_t size;
    int32_t status;
} zng_deflate_param_value;

const char *zlibng_version(void);

#endif
