/* The period that follows from `overhead`, under simulated calls. */
#include "../test.h"

#include "sampler/budget.h"
#include "sampler/sampler.h"

#define SECOND 1e9

struct run {
    struct ct_budget budget;
    struct ct_sampler sampler;
    uint64_t overhead, sample_ns, call_ns, call_cost;
};

static struct run start(uint64_t overhead, uint64_t sample_ns, uint64_t call_ns, uint64_t call_cost)
{
    struct run run = {
        .overhead = overhead, .sample_ns = sample_ns, .call_ns = call_ns, .call_cost = call_cost
    };
    ct_sampler_start(&run.sampler, true, ct_budget_period(&run.budget), 1, 0);
    return run;
}

struct result {
    double samples, estimated_calls;
};

static struct result go_on(struct run *run, double codec_ns)
{
    struct result result = { 0 };
    for (uint64_t calls = (uint64_t)codec_ns / run->call_ns; calls; calls--) {
        if (ct_sampler_pass(&run->sampler, run->call_cost))
            continue;
        double weight = ct_sampler_weight(&run->sampler, run->call_cost);
        ct_sampler_redraw(&run->sampler, ct_budget_period(&run->budget));
        ct_budget_update(&run->budget, run->overhead,
                         (struct ct_sample_costs){ run->sample_ns, weight * (double)run->call_ns,
                                                   weight * (double)run->call_cost });
        result.samples++;
        result.estimated_calls += weight;
    }
    return result;
}

static double share_of_budget(struct run *run, double codec_ns)
{
    return go_on(run, codec_ns).samples * (double)run->sample_ns / codec_ns * 1e6 /
           (double)run->overhead;
}

TEST(the_budget_is_met_within_five_seconds_whatever_a_sample_or_a_call_costs)
{
    const uint64_t overheads[] = { 300, 3000, 20000 }, sample_times[] = { 2000, 60000 },
                   costs[] = { 1000, 40000 };
    for (size_t i = 0; i < COUNT(overheads) * 4; i++) {
        struct run run = start(overheads[i / 4], sample_times[i % 2], 5000, costs[i / 2 % 2]);
        go_on(&run, 5 * SECOND);
        assert_between(share_of_budget(&run, 60 * SECOND), 0.8, 1.2);
    }
}

TEST(the_budget_is_met_where_most_time_goes_to_calls_of_many_periods)
{
    enum { SHORT_NS = 5000, LONG_NS = 5000000, SHORT_CALLS = 200 };
    struct run run = start(20000, 5000, 0, 0);
    double samples = 0, codec_ns = 0;
    for (int round = 0; round < 3000; round++) {
        if (round == 1000)
            samples = codec_ns = 0;
        run.call_ns = run.call_cost = SHORT_NS;
        samples += go_on(&run, SHORT_CALLS * SHORT_NS).samples;
        run.call_ns = run.call_cost = LONG_NS;
        samples += go_on(&run, LONG_NS).samples;
        codec_ns += SHORT_CALLS * SHORT_NS + LONG_NS;
    }
    assert_between(samples * (double)run.sample_ns / codec_ns / 0.02, 0.7, 1.4);
}

TEST(the_probability_falls_by_degrees_and_the_estimate_stays_true)
{
    struct run run = start(300, 5000, 1000, 1000);
    double last_rate = 1;
    for (uint64_t calls = 250; calls < 5000000; calls += calls / 2) {
        struct result result = go_on(&run, 1000 * (double)calls);
        double rate = result.samples / (double)calls;
        assert_between(rate, last_rate / 4, 1.3 * last_rate);
        assert_between(result.estimated_calls / (double)calls, 0.75, 1.25);
        last_rate = rate;
    }
    assert_between(last_rate, 0, 1e-4);
}

TEST(the_period_follows_a_change_in_what_samples_cost)
{
    struct run run = start(3000, 2000, 5000, 5000);
    go_on(&run, 5 * SECOND);
    run.sample_ns *= 20;
    go_on(&run, 2 * SECOND);
    assert_between(share_of_budget(&run, 20 * SECOND), 0.8, 1.2);
}

TEST(one_preempted_sample_hardly_moves_the_period)
{
    struct run run = start(300, 5000, 5000, 5000);
    go_on(&run, 6 * SECOND);
    double before = (double)ct_budget_period(&run.budget);
    ct_budget_update(&run.budget, run.overhead,
                     (struct ct_sample_costs){ 100000000, before, before });
    assert_between((double)ct_budget_period(&run.budget) / before, 1, 1.25);
}

TEST(a_restart_begins_the_ramp_again_and_any_stored_words_give_a_usable_period)
{
    struct run run = start(300, 5000, 5000, 5000);
    for (uint64_t seed = 0; seed < 1000; seed++) {
        fill_with_noise(&run.budget, sizeof run.budget, seed);
        assert_in_range(ct_budget_period(&run.budget), 1, CT_LONGEST_PERIOD);
        ct_budget_update(&run.budget, run.overhead, (struct ct_sample_costs){ 5000, 1e6, 1e6 });
        assert_in_range(ct_budget_period(&run.budget), 1, CT_LONGEST_PERIOD);
    }
    ct_budget_restart(&run.budget);
    assert_int_equal(ct_budget_period(&run.budget), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_is_met_within_five_seconds_whatever_a_sample_or_a_call_costs),
        cmocka_unit_test(the_budget_is_met_where_most_time_goes_to_calls_of_many_periods),
        cmocka_unit_test(the_probability_falls_by_degrees_and_the_estimate_stays_true),
        cmocka_unit_test(the_period_follows_a_change_in_what_samples_cost),
        cmocka_unit_test(one_preempted_sample_hardly_moves_the_period),
        cmocka_unit_test(a_restart_begins_the_ramp_again_and_any_stored_words_give_a_usable_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
