/* Estimates from the built library against its exact totals, across threads, forks and changes. */
#include "api.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Nine calls in ten are under 500 bytes, and most of the bytes are in the rest. */
static size_t skewed_size(uint64_t *seed)
{
    return (size_t)(32 * pow(SMALL_LIMIT / 32.0, pow(next_fraction(seed), 10)));
}

/* No real work, and sizes that dwarf the call's time: the cost is then as seeded as the sizes. */
static void report_call(size_t size)
{
    struct comptrace_call call;
    comptrace_begin(&call, "model", COMPTRACE_COMPRESS, 1);
    comptrace_end(&call, size << 16, size << 14, false);
}

static void assert_near_totals(double widest_error)
{
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    const struct comptrace_site *site;
    double sums[2] = { 0 }, variances[2] = { 0 };
    for (size_t i = 0; (site = comptrace_snapshot_site(snapshot, i)); i++) {
        const struct comptrace_estimate estimates[] = { site->calls, site->uncompressed_bytes };
        for (size_t k = 0; k < 2; k++) {
            sums[k] += estimates[k].value;
            variances[k] += estimates[k].standard_error * estimates[k].standard_error;
        }
    }
    comptrace_snapshot_free(snapshot);
    const double truths[] = { (double)number("stats.calls"),
                              (double)number("stats.uncompressed_bytes") };
    assert_true(number("stats.samples") < number("stats.calls") / 3);
    for (size_t k = 0; k < 2; k++) {
        assert_between(sqrt(variances[k]) / truths[k], 1e-6, widest_error);
        assert_between((sums[k] - truths[k]) / sqrt(variances[k]), -4, 4);
    }
}

static void start_seeded(const char *mode, uint64_t period, uint64_t seed)
{
    start_afresh(mode, period);
    set_number("seed", seed);
}

TEST(real_calls_in_calls_mode)
{
    uint64_t seed = 1;
    ZSTD_CCtx *context = ZSTD_createCCtx();
    start_seeded("calls", 10, 1);
    for (int i = 0; i < 40000; i++)
        compress_zeros(context, skewed_size(&seed), 1);
    ZSTD_freeCCtx(context);
    assert_near_totals(0.1);
}

TEST(skewed_costs_in_cost_mode)
{
    uint64_t seed = 2;
    start_seeded("cost", UINT64_C(4000) << 13, 2);
    for (int i = 0; i < 200000; i++)
        report_call(skewed_size(&seed));
    assert_near_totals(0.03);
}

static void *two_calls(void *seed)
{
    report_call(skewed_size(seed));
    report_call(skewed_size(seed));
    return NULL;
}

TEST(short_lived_threads)
{
    for (int by_cost = 0; by_cost < 2; by_cost++) {
        uint64_t seed = 3;
        start_seeded(by_cost ? "cost" : "calls", by_cost ? UINT64_C(1000) << 13 : 5, 3);
        for (int i = 0; i < 3000; i++) {
            pthread_t thread;
            assert_int_equal(pthread_create(&thread, NULL, two_calls, &seed), 0);
            pthread_join(thread, NULL);
        }
        assert_near_totals(0.2);
    }
}

TEST(a_period_and_mode_that_keep_changing)
{
    uint64_t seed = 4;
    start_seeded("calls", 1, 4);
    for (int round = 0; round < 6000; round++) {
        set_text("mode", round % 3 ? "calls" : "cost");
        set_number("period", round % 3 == 0 ? UINT64_C(4000) << 13 : round % 3 == 1 ? 50 : 4);
        for (int i = 0; i < 10; i++)
            report_call(skewed_size(&seed));
    }
    assert_near_totals(0.15);
}

static uint64_t pattern_of_samples(void)
{
    uint64_t pattern = 0;
    for (int i = 0; i < 64; i++) {
        uint64_t before = number("stats.samples");
        report_call(100);
        pattern = pattern << 1 | (number("stats.samples") - before);
    }
    return pattern;
}

TEST(a_seed_makes_calls_mode_repeatable)
{
    start_seeded("calls", 2, 5);
    uint64_t first = pattern_of_samples();
    start_seeded("calls", 2, 5);
    assert_int_equal(pattern_of_samples(), first);
    start_seeded("calls", 2, 6);
    assert_int_not_equal(pattern_of_samples(), first);
}

TEST(forked_children_start_empty_and_draw_their_own_numbers)
{
    uint64_t *patterns =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    start_seeded("calls", 2, 7);
    pattern_of_samples();
    for (int child = 0; child < 2; child++) {
        int status;
        if (fork() == 0) {
            struct comptrace_record record;
            bool empty = number("stats.calls") + number("stats.samples") == 0 &&
                         !comptrace_ring_read(&(uint64_t){ 0 }, &record, sizeof record, 1, NULL);
            patterns[child] = pattern_of_samples();
            _exit(!empty);
        }
        assert_true(wait(&status) > 0 && status == 0);
    }
    patterns[2] = pattern_of_samples();
    assert_true(patterns[0] != patterns[1] && patterns[0] != patterns[2] &&
                patterns[1] != patterns[2]);
    assert_int_equal(number("stats.calls"), 128);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_calls_in_calls_mode),
        cmocka_unit_test(skewed_costs_in_cost_mode),
        cmocka_unit_test(short_lived_threads),
        cmocka_unit_test(a_period_and_mode_that_keep_changing),
        cmocka_unit_test(a_seed_makes_calls_mode_repeatable),
        cmocka_unit_test(forked_children_start_empty_and_draw_their_own_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, say_nothing_at_exit);
}
