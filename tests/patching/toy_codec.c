/* A run-length coder with lz4's names and parameters, small enough to build in every way. */
#include "toy_codec.h"

NOINLINE int LZ4_versionNumber(void)
{
    return 10402;
}

NOINLINE int LZ4_compress_fast(const char *src, char *dst, int size, int capacity, int speed)
{
    int written = 0;
    for (int read = 0, run; read < size; read += run) {
        for (run = 1; read + run < size && run < 100 / speed && src[read + run] == src[read];)
            run++;
        if (written + 2 > capacity)
            return 0;
        dst[written++] = (char)run;
        dst[written++] = src[read];
    }
    return written;
}

NOINLINE int LZ4_compress_default(const char *src, char *dst, int size, int capacity)
{
    return LZ4_compress_fast(src, dst, size, capacity, 1);
}

/* It calls nothing and needs few registers, so gcc lets a caller in this file keep the rest. */
NOINLINE int DECOMPRESS(const char *src, char *dst, int size, int capacity)
{
    volatile char *next = dst;
    for (const char *end = src + size; src < end; src += 2) {
        if ((capacity -= src[0]) < 0)
            return -1;
        for (char run = src[0]; run; run--)
            *next++ = src[1];
    }
    return (int)(next - dst);
}
