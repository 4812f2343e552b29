#include "base/maths.h"

#include "base/compiler.h"

enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };

/* ln((1 + s) / (1 - s)), for |s| < 0.18. */
static CT_HOT double log_series(double s)
{
    static const double odd_inverses[] = { 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                                           1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3,  1.0 };
    /* In two halves, which do not wait for each other. */
    double square = s * s, high = 0, low = 0;
    for (int term = 0; term < 10; term += 2) {
        high = high * (square * square) + odd_inverses[term];
        low = low * (square * square) + odd_inverses[term + 1];
    }
    return 2 * s * (high * square + low);
}

CT_HOT double ct_log(double x)
{
    uint64_t bits = ct_double_bits(x);
    int exponent = (int)(bits >> MANTISSA_BITS) - EXPONENT_BIAS;
    double mantissa = ct_bits_double(bits - ((uint64_t)exponent << MANTISSA_BITS));
    if (mantissa > 1.4142135623730951) {
        mantissa /= 2;
        exponent++;
    }
    return exponent * CT_LN2 + log_series((mantissa - 1) / (mantissa + 1));
}

double ct_log_complement(double p)
{
    return p < 0.25 ? log_series(-p / (2 - p)) : ct_log(1 - p);
}

CT_HOT double ct_expm1(double x)
{
    static const double inverses[] = { 1.0 / 13, 1.0 / 12, 1.0 / 11, 1.0 / 10, 1.0 / 9, 1.0 / 8,
                                       1.0 / 7,  1.0 / 6,  1.0 / 5,  1.0 / 4,  1.0 / 3, 1.0 / 2 };
    x = x > 700 ? 700 : x < -700 ? -700 : x;
    int doublings = (int)(x / CT_LN2 + (x < 0 ? -0.5 : 0.5));
    double rest = x - doublings * CT_LN2;
    double series = 1;
    for (int term = 0; term < 12; term++)
        series = 1 + series * rest * inverses[term];
    series *= rest;
    if (doublings == 0)
        return series;
    double scale = ct_bits_double((uint64_t)(doublings + EXPONENT_BIAS) << MANTISSA_BITS);
    return (series + 1) * scale - 1;
}
