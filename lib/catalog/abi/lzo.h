/* What we use of lzo's headers. */
#ifndef CT_CATALOG_ABI_LZO_H
#define CT_CATALOG_ABI_LZO_H

enum { LZO_E_OK = 0, LZO_E_ERROR = -1, LZO1X_999_MEM_COMPRESS = 14 << 15 };

typedef unsigned long lzo_uint;
typedef struct lzo_callback_t lzo_callback_t;

unsigned lzo_version(void);

#endif
