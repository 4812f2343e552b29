/* What we use of snappy-c.h. The names of the C++ functions spell out their parameters. */
#ifndef CT_CATALOG_ABI_SNAPPY_H
#define CT_CATALOG_ABI_SNAPPY_H

typedef enum { SNAPPY_OK = 0, SNAPPY_INVALID_INPUT = 1 } snappy_status;

#endif
