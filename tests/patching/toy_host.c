/*
 * 40 round trips of 1,000 bytes and then one empty decompression, with many values alive across
 * the calls. Prints what those came to, and with SHOW_CODE two functions' first bytes.
 */
#include <stdio.h>
#include <string.h>

#include "toy_codec.h"

enum { SIZE = 1000, TRIPS = 40 };

static char text[SIZE], packed[2 * SIZE], back[SIZE];

static NOINLINE double round_trips(int size, int capacity, long seed)
{
    long a = seed, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7;
    double x = (double)seed / 3, y = x / 5, z = y / 7;
    int packed_size = 0;
    for (int i = 0; i < TRIPS; i++)
        packed_size = LZ4_compress_default(text, packed, size, 2 * capacity);
    for (int i = 0; i < TRIPS; i++) {
        a += LZ4_decompress_safe(packed, back, packed_size, capacity);
        b ^= a, c += b, d ^= c, e += d, f ^= e, g += f, h ^= g;
        x += y, y += z, z += (double)(h & 7);
    }
    return x + y + z + (double)(a + b + c + d + e + f + g + h);
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < SIZE; i++)
        text[i] = (char)(i / 50);
    double result = round_trips(argc * SIZE, argc * SIZE, argc);
    printf("%.3f %d %d\n", result, LZ4_decompress_safe(packed, back, argc - 1, argc * SIZE),
           LZ4_versionNumber());
#ifdef SHOW_CODE
    for (int i = 0; i < 12; i++)
        printf("%02x%02x", ((const volatile unsigned char *)LZ4_compress_default)[i],
               ((const volatile unsigned char *)LZ4_decompress_safe)[i]);
#endif
    return memcmp(text, back, SIZE) != 0;
}
