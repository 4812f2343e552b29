/* Every wrapped zstd function: the same results as when off, and totals equal to what was passed.
 */
#include "zstd_scenarios.h"

static void run(const struct scenario *scenario)
{
    cctx = scenario->flags & STREAMED ? ZSTD_createCStream() : ZSTD_createCCtx();
    dctx = scenario->flags & STREAMED ? ZSTD_createDStream() : ZSTD_createDCtx();
    truth = (struct truth){ 0 };
    scenario->run();
    ZSTD_freeCCtx(cctx);
    ZSTD_freeDCtx(dctx);
    assert_int_equal(truth.errors, scenario->fails);
}

static void assert_totals(const comptrace_snapshot *snapshot, const struct scenario *scenario)
{
    const struct comptrace_total *total = comptrace_snapshot_total(snapshot, 0);
    bool packs = scenario->direction == COMPTRACE_COMPRESS;
    assert_non_null(total);
    assert_null(comptrace_snapshot_total(snapshot, 1));
    assert_int_equal(total->direction, scenario->direction);
    assert_int_equal(total->calls, truth.calls);
    assert_int_equal(total->errors, truth.errors);
    assert_int_equal(total->uncompressed_bytes, packs ? truth.input : truth.output);
    assert_int_equal(total->compressed_bytes, packs ? truth.output : truth.input);
}

/* A site that only drains what another one's flush compressed has no ratio. */
static double output_judged(const struct comptrace_site *site)
{
    return site->ratio > 0 ? site->compressed_bytes.value : 0;
}

static void assert_sites(const comptrace_snapshot *snapshot, const struct scenario *scenario)
{
    const struct comptrace_total *total = comptrace_snapshot_total(snapshot, 0);
    const struct comptrace_site *site, *largest = NULL;
    double calls = 0, uncompressed = 0, compressed = 0, errors = 0, worker_time = 0;
    for (size_t i = 0; (site = comptrace_snapshot_site(snapshot, i)); i++) {
        calls += site->calls.value;
        uncompressed += site->uncompressed_bytes.value;
        compressed += site->compressed_bytes.value;
        errors += site->errors;
        assert_int_equal(site->level, scenario->level);
        assert_true(site->time_ns.value > 0 && site->depth > 0);
        if (site->flags & COMPTRACE_WORKER)
            worker_time += site->time_ns.value;
        else if (!largest || output_judged(site) > output_judged(largest))
            largest = site;
    }
    assert_true(calls == (double)total->calls && errors == (double)total->errors);
    assert_true(uncompressed == (double)total->uncompressed_bytes);
    assert_true(compressed == (double)total->compressed_bytes);
    assert_int_equal(worker_time > 0, scenario->workers > 0);
    if (!largest)
        abort();
    assert_int_equal(largest->flags, scenario->flags);
    assert_int_equal(largest->workers, scenario->workers);
    if (scenario->direction == COMPTRACE_COMPRESS)
        assert_in_range(largest->window_log, 10, 23);
    assert_between(largest->ratio, scenario->fails ? 0 : 0.9 * uncompressed / compressed,
                   scenario->fails ? 0 : 1.1 * uncompressed / compressed);
}

static void check_scenario(void **state)
{
    const struct scenario *scenario = *state;
    if (scenario->workers && ZSTD_cParam_getBounds(ZSTD_c_nbWorkers).upperBound == 0)
        skip(); /* Debian's libzstd.a has no threads */
    start_afresh("calls", 1);
    comptrace_disable();
    run(scenario);
    assert_int_equal(number("stats.calls"), 0);
    size_t size = truth.output;
    char *expected = memcpy(test_malloc(size + 1), out, size);
    if (scenario->direction == COMPTRACE_DECOMPRESS)
        assert_memory_equal(out, text, size < SIZE ? size : SIZE);

    static const char *const modes[] = { "calls", "cost", "count" };
    for (size_t mode = 0; mode < COUNT(modes); mode++) {
        start_afresh(modes[mode], mode == 0 ? 1 : 100000);
        memset(out, 0, size);
        run(scenario);
        assert_int_equal(truth.output, size);
        assert_int_equal(memcmp(out, expected, size), 0);
        comptrace_snapshot *snapshot = comptrace_snapshot_take();
        assert_totals(snapshot, scenario);
        if (mode == 0)
            assert_sites(snapshot, scenario);
        if (mode == 2)
            assert_int_equal(site_count(snapshot), 0);
        comptrace_snapshot_free(snapshot);
    }
    test_free(expected);
}

static NOINLINE void feed_only(ZSTD_outBuffer *to, size_t size)
{
    assert_false(ZSTD_isError(ZSTD_compressStream(cctx, to, &(ZSTD_inBuffer){ text, size, 0 })));
}

TEST(a_stream_is_judged_by_its_frame_where_its_output_appears)
{
    ZSTD_outBuffer to = { out, sizeof out, 0 };
    cctx = ZSTD_createCCtx();
    feed_only(&to, 999); /* abandoned */
    ZSTD_CCtx_reset(cctx, ZSTD_reset_session_only);
    feed_only(&to, 100000);
    assert_int_equal(ZSTD_endStream(cctx, &to), 0);
    ZSTD_freeCCtx(cctx);

    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    assert_int_equal(site_count(snapshot), 3);
    for (size_t i = 0; i < 3; i++) {
        const struct comptrace_site *site = comptrace_snapshot_site(snapshot, i);
        double frame = site->compressed_bytes.value > 0 ? 100000 : 0;
        assert_string_equal(site->algorithm, "zstd:3,21");
        /* The site that fed the frame shares its ratio. */
        double ratio = site->uncompressed_bytes.value == 999 ? 0 : 100000 / (double)to.pos;
        assert_between(site->ratio, 0.999 * ratio, 1.001 * ratio);
        assert_between(site->typical_size, 0.999 * frame, 1.001 * frame);
    }
    comptrace_snapshot_free(snapshot);
}

int main(void)
{
    struct CMUnitTest tests[COUNT(scenarios) + 1] = { AFRESH(
        a_stream_is_judged_by_its_frame_where_its_output_appears) };
    for (size_t i = 0; i < COUNT(scenarios); i++)
        tests[i + 1] = (struct CMUnitTest){ scenarios[i].name, check_scenario,
                                            .initial_state = (void *)&scenarios[i] };
    return cmocka_run_group_tests(tests, prepare, say_nothing_at_exit);
}
