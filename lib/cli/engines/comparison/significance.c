#include "cli/engines/comparison/significance.h"

#include <math.h>

enum { MAX_DEGREES_OF_FREEDOM = 1000, BISECTIONS = 40 };
#define SIGNIFICANCE_LEVEL 0.05

void ct_series_add(struct ct_series *series, double value, double sampling_variance)
{
    double distance = value - series->mean;
    series->mean += distance / ++series->count;
    series->squared_deviations += distance * (value - series->mean);
    series->sampling_variance += sampling_variance;
    if (value <= 0)
        return;
    distance = log(value) - series->log_mean;
    series->log_mean += distance / ++series->positive_count;
    series->log_squared_deviations += distance * (log(value) - series->log_mean);
}

/* The chance of Student's t beyond ±t, by its finite series for whole degrees of freedom. */
static double two_sided_p_value(double t, int freedom)
{
    if (freedom >= MAX_DEGREES_OF_FREEDOM)
        return erfc(t / M_SQRT2);
    double angle = atan(t / sqrt(freedom)), cosine = cos(angle), term = freedom % 2 ? cosine : 1,
           sum = 0;
    for (int k = freedom % 2 ? 3 : 2; k <= freedom; k += 2) {
        sum += term;
        term *= cosine * cosine * (k - 1) / k;
    }
    return fmax(1 - (freedom % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum), 0);
}

static double critical_value(int freedom)
{
    static double known[MAX_DEGREES_OF_FREEDOM + 1];
    if (known[freedom] == 0) {
        double low = 1, high = 16;
        for (int i = 0; i < BISECTIONS; i++) {
            double middle = (low + high) / 2;
            *(two_sided_p_value(middle, freedom) > SIGNIFICANCE_LEVEL ? &low : &high) = middle;
        }
        known[freedom] = high;
    }
    return known[freedom];
}

/* Of the difference of two means. */
struct test {
    double means[2];
    double margin, p_value;
};

static struct test test_means(const struct ct_series sides[2], const size_t runs[2])
{
    double means[2], spreads[2], variances[2], inverse_freedom = 0;
    for (int side = 0; side < 2; side++) {
        const struct ct_series *series = &sides[side];
        double n = (double)runs[side];
        means[side] = series->mean * series->count / n;
        spreads[side] =
            n > 1
                ? (series->squared_deviations + series->mean * means[side] * (n - series->count)) /
                      (n - 1)
                : 0;
    }
    for (int side = 0; side < 2; side++) {
        /*
         * A single run is taken to vary as the other side's repeats do. A few repeats may agree by
         * luck, so the sampling variance is a floor.
         */
        int repeated = runs[side] > 1 ? side : !side;
        variances[side] =
            fmax(spreads[repeated], sides[side].sampling_variance / (double)runs[side]) /
            (double)runs[side];
    }
    double variance = variances[0] + variances[1], difference = fabs(means[1] - means[0]);
    for (int side = 0; side < 2 && variance > 0; side++)
        inverse_freedom +=
            runs[side] > 1 ? pow(variances[side] / variance, 2) / (double)(runs[side] - 1) : 0;
    if ((runs[0] > 1) != (runs[1] > 1))
        inverse_freedom = 1 / (double)(runs[0] + runs[1] - 2);
    int freedom = (int)fmax(fmin(1 / inverse_freedom + 1e-9, MAX_DEGREES_OF_FREEDOM), 1);
    return (struct test){ { means[0], means[1] },
                          critical_value(freedom) * sqrt(variance),
                          difference <= 1e-12 * fabs(means[0]) ? 1
                          : variance > 0 ? two_sided_p_value(difference / sqrt(variance), freedom)
                                         : 0 };
}

struct ct_difference ct_test_difference(const struct ct_series sides[2], const size_t runs[2])
{
    struct test test = test_means(sides, runs);
    double old = test.means[0], new = test.means[1];
    double change = old > 0 ? new / old - 1 : NAN;
    return (struct ct_difference){ .is_known = true,
                                   .old = old,
                                   .new = new,
                                   .low = old > 0 ? fmax(change - test.margin / old, -1) : NAN,
                                   .high = change + test.margin / old,
                                   .p_value = test.p_value,
                                   .weight = 1,
                                   .change_at_same_mix = NAN };
}

struct ct_difference ct_test_time(const struct ct_series sides[2], const size_t runs[2])
{
    struct ct_difference difference = ct_test_difference(sides, runs);
    struct ct_series logarithms[2];
    for (int side = 0; side < 2; side++) {
        const struct ct_series *series = &sides[side];
        if (series->positive_count < (double)runs[side])
            return difference;
        logarithms[side] = (struct ct_series){ .count = series->count,
                                               .mean = series->log_mean,
                                               .squared_deviations = series->log_squared_deviations,
                                               .sampling_variance = series->sampling_variance /
                                                                    (series->mean * series->mean) };
    }
    struct test test = test_means(logarithms, runs);
    difference.low = expm1(test.means[1] - test.means[0] - test.margin);
    difference.high = expm1(test.means[1] - test.means[0] + test.margin);
    difference.p_value = test.p_value;
    return difference;
}

static bool has_lower_weighted_p_value(const void *difference, const void *other)
{
    const struct ct_difference *a = difference, *b = other;
    return a->p_value / a->weight < b->p_value / b->weight;
}

void ct_adjust_p_values(struct ct_arena *arena, struct ct_list *differences)
{
    ct_list_sort(arena, differences, has_lower_weighted_p_value);
    double adjusted = 0, weight_left = 0;
    for (size_t i = 0; i < differences->count; i++)
        weight_left += ((const struct ct_difference *)differences->items[i])->weight;
    for (size_t i = 0; i < differences->count; i++) {
        struct ct_difference *difference = differences->items[i];
        adjusted = fmin(fmax(adjusted, difference->p_value * weight_left / difference->weight), 1);
        weight_left -= difference->weight;
        difference->adjusted_p_value = adjusted;
        difference->is_significant = adjusted < SIGNIFICANCE_LEVEL;
    }
}
