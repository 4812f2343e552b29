#define PRELOADED
#include "scenarios.h"

#include <unistd.h>

#include "../api/control.h"

enum { SCENARIO_LIMIT = 96, ROUNDS = 3, SMALL = 200 };

char text[LARGE], dictionary[DICTIONARY_SIZE], out[ROOM];
size_t length;
struct packed packed[5];

static struct scenario scenarios[SCENARIO_LIMIT];
static size_t scenario_count;
static const char *running = "none";
static struct truth {
    uint64_t calls, errors, input, output, digest;
} truth;
static char scratch[] = "/tmp/comptrace-test-XXXXXX";
static char bare_results[1 << 15];

void add_scenario(struct scenario scenario)
{
    if (scenario_count == SCENARIO_LIMIT)
        abort();
    scenarios[scenario_count++] = scenario;
}

void check_that(bool holds, const char *what, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s, scenario %s, line %d: %s is false\n", codec_name, running, line, what);
    abort();
}

static void digest(uint64_t value)
{
    truth.digest = (truth.digest ^ value) * UINT64_C(0x100000001b3) + 1;
}

void tally(long long result, size_t input, size_t output)
{
    truth.calls++;
    truth.input += input;
    truth.output += output;
    digest((uint64_t)result);
}

void tally_failure(long long result, size_t input)
{
    tally(result, input, 0);
    truth.errors++;
}

const char *scratch_file(void)
{
    return scratch;
}

size_t read_scratch_file(char *bytes)
{
    FILE *file = fopen(scratch, "rb");
    size_t count = fread(bytes, 1, ROOM, file);
    fclose(file);
    return count;
}

void write_scratch_file(const struct packed *content)
{
    FILE *file = fopen(scratch, "wb");
    CHECK(fwrite(content->bytes, 1, content->size, file) == content->size && fclose(file) == 0);
}

/* More than once, since a thread's first call never takes the quick path. */
static void run(const struct scenario *scenario, char result[static 128])
{
    running = scenario->name;
    truth = (struct truth){ 0 };
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t before = truth.output;
        memset(out, 0, 2 * length);
        scenario->run();
        size_t written = truth.output - before;
        for (size_t i = 0; i < written; i++)
            digest((unsigned char)out[i]);
        if (scenario->direction == COMPTRACE_DECOMPRESS && !(scenario->traits & (FAILS | MIXED)))
            CHECK(written == length && memcmp(out, text, length) == 0);
    }
    CHECK((truth.errors > 0) == ((scenario->traits & FAILS) != 0));
    snprintf(result, 128, "[%s %zu %ju]", scenario->name, length, (uintmax_t)truth.digest);
}

static void assert_totals(const comptrace_snapshot *snapshot, const struct scenario *scenario)
{
    const struct comptrace_total *total = comptrace_snapshot_total(snapshot, 0);
    bool packs = scenario->direction == COMPTRACE_COMPRESS;
    assert_non_null(total);
    assert_null(comptrace_snapshot_total(snapshot, 1));
    assert_string_equal(total->codec, codec_name);
    assert_int_equal(total->direction, scenario->direction);
    if (!(scenario->traits & FILE_LAYER))
        assert_int_equal(total->calls, truth.calls);
    assert_int_equal(total->errors, truth.errors);
    assert_int_equal(total->uncompressed_bytes, packs ? truth.input : truth.output);
    assert_int_equal(total->compressed_bytes, packs ? truth.output : truth.input);
}

static void assert_sites(const comptrace_snapshot *snapshot, const struct scenario *scenario)
{
    const struct comptrace_total *total = comptrace_snapshot_total(snapshot, 0);
    const struct comptrace_site *site;
    double calls = 0, uncompressed = 0, compressed = 0;
    bool expected_settings = false;
    for (size_t i = 0; (site = comptrace_snapshot_site(snapshot, i)); i++) {
        calls += site->calls.value;
        uncompressed += site->uncompressed_bytes.value;
        compressed += site->compressed_bytes.value;
        assert_true(site->time_ns.value > 0 && site->depth > 0);
        expected_settings |= site->level == scenario->level &&
                             site->flags == (scenario->traits & (DICTIONARY | STREAMED));
        if (!(scenario->traits & MIXED)) {
            assert_int_equal(site->level, scenario->level);
            assert_int_equal(site->window_log, scenario->window_log);
        }
        if (scenario->traits & UNIFORM) {
            assert_int_equal(site->flags & DICTIONARY, scenario->traits & DICTIONARY);
        }
    }
    assert_true(expected_settings);
    assert_true(calls == (double)total->calls);
    assert_true(uncompressed == (double)total->uncompressed_bytes);
    assert_true(compressed == (double)total->compressed_bytes);
}

static void check_at_this_size(const struct scenario *scenario)
{
    static const char *const modes[] = { "calls", "cost", "count", "count" };
    /* The modes differ little at the large size, which takes nearly all the time. */
    size_t mode_count = length > SMALL && getenv("BRIEFLY") ? 1 : COUNT(modes);
    for (size_t mode = 0; mode < mode_count; mode++) {
        bool is_off = mode == COUNT(modes) - 1;
        char result[128];
        start_afresh(modes[mode], mode == 0 ? 1 : 100000);
        set_number("enabled", !is_off);
        run(scenario, result);
        assert_non_null(strstr(bare_results, result));
        comptrace_snapshot *snapshot = comptrace_snapshot_take();
        if (is_off)
            assert_null(comptrace_snapshot_total(snapshot, 0));
        else
            assert_totals(snapshot, scenario);
        if (mode == 0)
            assert_sites(snapshot, scenario);
        comptrace_snapshot_free(snapshot);
    }
}

static void check_scenario(void **state)
{
    const struct scenario *scenario = *state;
    if (scenario->traits & NEEDS_INNER_CALLS && getenv("INNER_CALLS_ARE_HIDDEN"))
        skip(); /* doc/codecs.md says when */
    check_at_this_size(scenario);
}

static int run_at(size_t chosen, bool is_bare)
{
    struct CMUnitTest tests[SCENARIO_LIMIT];
    size_t count = 0;
    length = chosen;
    pack_inputs();
    for (size_t i = 0; i < scenario_count; i++) {
        char result[128];
        if (scenarios[i].traits & ONLY_SMALL && length > SMALL)
            continue;
        tests[count++] = (struct CMUnitTest){ scenarios[i].name, check_scenario,
                                              .initial_state = &scenarios[i] };
        if (is_bare) {
            run(&scenarios[i], result);
            puts(result);
        }
    }
    return is_bare ? 0
                   : _cmocka_run_group_tests(codec_name, tests, count, NULL, say_nothing_at_exit);
}

/* With any argument it only runs, as for a recording. */
int main(int argc, char **argv)
{
    (void)argv;
    bool is_bare = !comptrace_enable || argc > 1;
    fill_with_text(text, sizeof text, 1);
    fill_with_text(dictionary, sizeof dictionary, 2);
    CHECK(close(mkstemp(scratch)) == 0);
    CHECK(is_bare || fread(bare_results, 1, sizeof bare_results - 1, stdin) > 0);
    int failures = run_at(SMALL, is_bare) + run_at(LARGE, is_bare);
    unlink(scratch);
    return failures > 0;
}
