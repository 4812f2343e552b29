#include "snapshot/unsampled.h"

/*
 * A site that got fewer samples than expected also underestimates its variance. Adding about 1.96^2
 * samples to it, as the plus-four interval does, keeps a 95% interval true for small counts.
 */
#define UNSEEN_SAMPLES 4.0
/* The sites' sum may miss the total by three standard errors without a cause. */
#define NOISE_IN_VARIANCES 9.0

/* `unsampled` is at most what any site can be short of, and `unexplained` is in no estimate. */
static double allowance(const double *sums, enum ct_sum quantity, double unsampled,
                        double unexplained_square)
{
    double estimated = sums[quantity] - sums[CT_SUM_SAMPLED + quantity];
    /* What one more sample would have stood for. */
    double step = estimated > 0 ? sums[CT_SUM_VARIANCE + quantity] / estimated : 0;
    return CT_MIN(UNSEEN_SAMPLES * step * step, unsampled * unsampled / 2) + unexplained_square / 2;
}

bool ct_unsampled_variance(const struct comptrace_total *total, const struct ct_site *sum,
                           double variances[CT_ESTIMATES])
{
    const double *sums = sum->figures.sums, *sampled = &sums[CT_SUM_SAMPLED];
    if (sum->lacks_sampled_sums)
        return false;
    const double exact[CT_SUM_TIME] = { (double)total->calls, (double)total->uncompressed_bytes,
                                        (double)total->compressed_bytes };
    double unsampled[CT_SUM_TIME], unexplained_square[CT_SUM_TIME];
    for (enum ct_sum each = 0; each < CT_SUM_TIME; each++) {
        double missing = CT_MAX(exact[each] - sums[each], 0);
        unsampled[each] = CT_MAX(exact[each] - sampled[each], 0);
        unexplained_square[each] =
            CT_MAX(missing * missing - NOISE_IN_VARIANCES * sums[CT_SUM_VARIANCE + each], 0);
        variances[each] = allowance(sums, each, unsampled[each], unexplained_square[each]);
    }

    /*
     * Time has no exact total. Calls go unsampled because they are cheap, so their share of the
     * time is taken as the smaller of their shares of the calls and of the bytes.
     */
    double calls = sums[CT_SUM_CALLS] + 1;
    double bytes = sums[CT_SUM_UNCOMPRESSED] + sums[CT_SUM_COMPRESSED] + 1;
    double share = CT_MIN(
        unsampled[CT_SUM_CALLS] / calls,
        (unsampled[CT_SUM_UNCOMPRESSED] + unsampled[CT_SUM_COMPRESSED] + unsampled[CT_SUM_CALLS]) /
            bytes);
    double unexplained_share_square =
        CT_MIN(unexplained_square[CT_SUM_CALLS] / (calls * calls),
               (unexplained_square[CT_SUM_UNCOMPRESSED] + unexplained_square[CT_SUM_COMPRESSED] +
                unexplained_square[CT_SUM_CALLS]) /
                   (bytes * bytes));
    for (enum ct_sum each = CT_SUM_TIME; each < CT_ESTIMATES; each++) {
        double time = sums[each];
        variances[each] = allowance(sums, each, CT_MAX(share * time, time - sampled[each]),
                                    unexplained_share_square * time * time);
        /* In cost mode, a period's worth of CPU time gives one sample on average. */
        double step =
            (double)sum->figures.longest_period * CT_MAX(time / (sums[CT_SUM_CPU] + 1), 1);
        if (sum->figures.longest_period > 1)
            variances[each] = CT_MIN(variances[each], UNSEEN_SAMPLES * step * step);
    }
    return true;
}
