#ifndef TOY_CODEC_H
#define TOY_CODEC_H

#define NOINLINE __attribute__((noinline))
/* Another name, where a test puts an entry of its own in front. */
#ifndef DECOMPRESS
#define DECOMPRESS LZ4_decompress_safe
#endif

int LZ4_versionNumber(void);
int LZ4_compress_fast(const char *src, char *dst, int size, int capacity, int speed);
int LZ4_compress_default(const char *src, char *dst, int size, int capacity);
int LZ4_decompress_safe(const char *src, char *dst, int size, int capacity);
int toy_decompress(const char *src, char *dst, int size, int capacity);

#endif
