/* cmocka, and what the tests share. */
#ifndef TEST_H
#define TEST_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NOINLINE __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

#define assert_between(value, least, most) check_between(value, least, most, #value, __LINE__)

static inline void check_between(double value, double least, double most, const char *what,
                                 int line)
{
    if (!(value >= least && value <= most))
        fail_msg("line %d: %s is %.10g, outside %.10g to %.10g", line, what, value, least, most);
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t bits = *state ^ *state >> 29;
    bits *= UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 32;
}

static inline double next_fraction(uint64_t *state)
{
    return (double)(next_random(state) >> 11) * 0x1p-53;
}

static inline void fill_with_noise(void *buffer, size_t size, uint64_t seed)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)buffer)[i] = (unsigned char)next_random(&seed);
}

/* Shrinks about four times. */
static inline void fill_with_text(char *buffer, size_t size, uint64_t seed)
{
    static const char words[][9] = { "invoice ",  "payment ", "shipped ", "refund, ",
                                     "basket\n ", "customer", " status=", "order id" };
    for (size_t i = 0; i < size; i += 8) {
        uint64_t random = next_random(&seed);
        memcpy(buffer + i, words[random % 8], size - i < 8 ? size - i : 8);
        buffer[i] = (char)('a' + (random >> 8) % 26);
    }
}

#endif
