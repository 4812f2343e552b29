/* Sizes and bytes like a fleet's. */
#ifndef PAYLOAD_H
#define PAYLOAD_H

#include "../test.h"

enum { SIZE_CLASSES = 16, SMALLEST_CLASS = 1024 };

/*
 * Calls by size, from 1 KiB up in powers of two, compressing and then decompressing. Counted from
 * Google's HyperCompressBench (github.com/google/HyperCompressBench, Apache-2.0), a synthetic suite
 * that is shaped after Google's fleet. It has no lz4, which is given snappy's sizes.
 */
static const uint16_t zstd_calls[2][SIZE_CLASSES] = {
    { 2455, 690, 1327, 441, 711, 469, 1664, 778, 315, 98, 16, 27, 7, 4, 6, 0 },
    { 2402, 532, 607, 530, 663, 543, 1216, 1485, 628, 204, 51, 115, 89, 38, 8, 1 },
};
static const uint16_t snappy_calls[2][SIZE_CLASSES] = {
    { 1409, 622, 1029, 1020, 1391, 1081, 864, 332, 153, 43, 11, 7, 16, 1, 3, 0 },
    { 1274, 835, 1512, 1333, 1353, 1418, 700, 583, 286, 59, 5, 2, 13, 0, 0, 0 },
};

/* Records with fixed keys, words of skewed frequency, numbers and ids. zstd shrinks them 3 to 4
 * times. */
static inline void fill_with_records(char *buffer, size_t size)
{
    enum { WORDS = 4096 };
    static char words[WORDS][12];
    uint64_t seed = 1;
    for (size_t i = 0; i < WORDS; i++)
        for (size_t k = 0, length = 3 + next_random(&seed) % 8; k < length; k++)
            words[i][k] = "eeeettaaooiinnsshrdlcumwfgypbvk"[next_random(&seed) % 31];
    for (size_t used = 0, time = 0; used + 1 < size; time += next_random(&seed) % 900) {
        const char *word[5];
        for (size_t k = 0; k < COUNT(word); k++)
            word[k] = words[(size_t)pow(WORDS, next_fraction(&seed)) - 1];
        used += (size_t)snprintf(
            buffer + used, size - used,
            "{\"t\":%zu,\"id\":\"%08x\",\"path\":\"/%s/%s\",\"status\":%d,\"note\":\"%s %s %s\"}\n",
            time, (unsigned)next_random(&seed), word[0], word[1],
            next_random(&seed) % 9 ? 200 : 404, word[2], word[3], word[4]);
    }
}

#endif
