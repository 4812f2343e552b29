#include "base/crc32.h"

#define POLYNOMIAL 0xedb88320U

void ct_crc32_start(struct ct_crc32 *crc)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? POLYNOMIAL : 0);
        crc->table[byte] = remainder;
    }
    crc->value = 0;
}

void ct_crc32_add(struct ct_crc32 *crc, const char *bytes, size_t size)
{
    uint32_t remainder = ~crc->value;
    for (size_t i = 0; i < size; i++)
        remainder = crc->table[(remainder ^ (uint8_t)bytes[i]) & 0xff] ^ remainder >> 8;
    crc->value = ~remainder;
}
