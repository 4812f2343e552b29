/* The checksum of gzip files and of debug links. */
#ifndef CT_BASE_CRC32_H
#define CT_BASE_CRC32_H

#include <stddef.h>
#include <stdint.h>

struct ct_crc32 {
    uint32_t value; /* of the bytes so far */
    uint32_t table[256];
};

void ct_crc32_start(struct ct_crc32 *crc);
void ct_crc32_add(struct ct_crc32 *crc, const char *bytes, size_t size);

#endif
