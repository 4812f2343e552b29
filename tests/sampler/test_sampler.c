/* The sampler and the sites' sums, on simulated calls whose true totals are known. */
#include "../test.h"

#include "profile/profile.h"
#include "profile/sites.h"
#include "sampler/sampler.h"

enum { SITES = 3, RUNS = 1000, CALL_LIMIT = 9000 };

/* Sizes are log-uniform between the bounds, so most bytes are in a few calls. */
static const struct {
    double smallest, largest, ns_per_byte;
} kinds[SITES] = { { 100, 1e6, 2 }, { 64, 3e4, 30 }, { 4e3, 2e5, 6 } };

static struct ct_figures calls[CALL_LIMIT];
static double truth[SITES][CT_ESTIMATES];

struct experiment {
    bool by_cost;
    uint64_t period;
    size_t calls_per_thread;
};

struct outcome {
    double mean[SITES][CT_ESTIMATES], error_of_mean[SITES][CT_ESTIMATES]; /* over the truth */
    double coverage[SITES][CT_ESTIMATES];
    uint64_t fewest_samples;
};

static int make_calls(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (size_t i = 0; i < CALL_LIMIT; i++) {
        size_t site = i % SITES;
        double size = kinds[site].smallest *
                      pow(kinds[site].largest / kinds[site].smallest, next_fraction(&seed));
        calls[i].uncompressed = (uint64_t)size;
        calls[i].compressed = (uint64_t)(size * (0.1 + 0.8 * next_fraction(&seed)));
        calls[i].time.cpu_ns =
            (uint64_t)(3000 + size * kinds[site].ns_per_byte * (0.5 + next_fraction(&seed)));
        calls[i].time.elapsed_ns = (site + 1) * calls[i].time.cpu_ns;
        truth[site][CT_SUM_CALLS] += 1;
        truth[site][CT_SUM_UNCOMPRESSED] += (double)calls[i].uncompressed;
        truth[site][CT_SUM_COMPRESSED] += (double)calls[i].compressed;
        truth[site][CT_SUM_TIME] += (double)calls[i].time.elapsed_ns;
        truth[site][CT_SUM_CPU] += (double)calls[i].time.cpu_ns;
    }
    return 0;
}

static void run_once(struct ct_profile *profile, struct experiment experiment, uint64_t seed)
{
    struct ct_sampler sampler;
    ct_sites_clear(profile);
    for (size_t i = 0; i < CALL_LIMIT; i++) {
        if (i % experiment.calls_per_thread == 0)
            ct_sampler_start(&sampler, experiment.by_cost, experiment.period, seed, i);
        uint64_t cost = experiment.by_cost
                            ? calls[i].time.cpu_ns + calls[i].uncompressed + calls[i].compressed
                            : 1;
        if (!ct_sampler_pass(&sampler, cost)) {
            struct ct_site_key key = { .head.level = (int32_t)(i % SITES),
                                       .program = "",
                                       .labels = "" };
            const struct ct_sample_waste waste = { 0 };
            double weight = ct_sampler_weight(&sampler, cost);
            ct_sites_add(profile, &key,
                         &(struct ct_weighted_sample){ &calls[i], &waste, weight, true, 0 });
            ct_sampler_redraw(&sampler, experiment.period);
        }
    }
}

static struct outcome simulate(struct experiment experiment)
{
    static struct ct_site_copy copy;
    struct outcome outcome = { .fewest_samples = UINT64_MAX };
    struct ct_profile profile;
    assert_int_equal(ct_profile_create(&profile, CT_SMALLEST_PROFILE, NULL, 0), 0);
    for (uint64_t run = 0; run < RUNS; run++) {
        run_once(&profile, experiment, run);
        assert_int_equal(ct_sites_count(&profile).sites, SITES);
        for (size_t slot = 0; slot < SITES; slot++) {
            assert_int_equal(ct_sites_read(&profile, slot, &copy), CT_SITE_INTACT);
            int site = copy.head.level;
            outcome.fewest_samples = CT_MIN(outcome.fewest_samples, copy.figures.samples);
            for (int sum = 0; sum < CT_ESTIMATES; sum++) {
                double miss = copy.figures.sums[sum] - truth[site][sum];
                double relative = miss / truth[site][sum];
                outcome.mean[site][sum] += relative / RUNS;
                outcome.error_of_mean[site][sum] += relative * relative / RUNS / RUNS;
                outcome.coverage[site][sum] +=
                    (fabs(miss) <= 1.96 * sqrt(copy.figures.sums[CT_SUM_VARIANCE + sum])) /
                    (double)RUNS;
            }
        }
    }
    ct_profile_close(&profile);
    return outcome;
}

static void check(struct experiment experiment)
{
    struct outcome outcome = simulate(experiment);
    double least = 1, most = 0;
    assert_true(outcome.fewest_samples >= 100);
    for (int site = 0; site < SITES; site++) {
        for (int sum = 0; sum < CT_ESTIMATES; sum++) {
            assert_between(outcome.mean[site][sum] / sqrt(outcome.error_of_mean[site][sum]), -4, 4);
            if (sum == CT_SUM_CALLS)
                continue;
            assert_between(outcome.coverage[site][sum], 0.92, 0.98);
            least = fmin(least, outcome.coverage[site][sum]);
            most = fmax(most, outcome.coverage[site][sum]);
        }
    }
    print_message("intervals held in %.1f%% to %.1f%% of runs, with %d samples a site or more\n",
                  100 * least, 100 * most, (int)outcome.fewest_samples);
}

TEST(cost_mode_is_unbiased_and_its_intervals_hold)
{
    check(
        (struct experiment){ .by_cost = true, .period = 3000000, .calls_per_thread = CALL_LIMIT });
}

TEST(cost_mode_holds_with_short_threads)
{
    check((struct experiment){ .by_cost = true, .period = 3000000, .calls_per_thread = 2 });
}

TEST(calls_mode_is_unbiased_and_its_intervals_hold)
{
    check((struct experiment){ .period = 16, .calls_per_thread = CALL_LIMIT });
}

TEST(calls_mode_holds_with_short_threads)
{
    check((struct experiment){ .period = 16, .calls_per_thread = 1 });
}

TEST(a_period_of_one_keeps_every_call_with_no_error)
{
    static struct ct_site_copy copy;
    struct ct_profile profile;
    assert_int_equal(ct_profile_create(&profile, CT_SMALLEST_PROFILE, NULL, 0), 0);
    run_once(&profile, (struct experiment){ .period = 1, .calls_per_thread = CALL_LIMIT }, 0);
    for (size_t site = 0; site < SITES; site++) {
        assert_int_equal(ct_sites_read(&profile, site, &copy), CT_SITE_INTACT);
        assert_memory_equal(copy.figures.sums, truth[site], sizeof truth[site]);
        assert_true(copy.figures.sums[CT_SUM_VARIANCE + CT_SUM_TIME] == 0);
    }
    ct_profile_close(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cost_mode_is_unbiased_and_its_intervals_hold),
        cmocka_unit_test(cost_mode_holds_with_short_threads),
        cmocka_unit_test(calls_mode_is_unbiased_and_its_intervals_hold),
        cmocka_unit_test(calls_mode_holds_with_short_threads),
        cmocka_unit_test(a_period_of_one_keeps_every_call_with_no_error),
    };
    return cmocka_run_group_tests(tests, make_calls, NULL);
}
