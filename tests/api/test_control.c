/* comptrace.h: control, labels, callbacks, the ring, snapshots and codecs of the host's own. */
#include "api.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static const char *text_of(const char *name)
{
    static char buffer[4096];
    size_t size = sizeof buffer;
    assert_int_equal(comptrace_ctl(name, buffer, &size, NULL, 0), 0);
    assert_int_equal(size, strlen(buffer) + 1);
    return buffer;
}

TEST(the_defaults_are_the_documented_ones)
{
#if defined(PRELOADED) || defined(ALSO_PRELOADED)
    assert_true(comptrace_is_enabled());
#else
    assert_false(comptrace_is_enabled());
#endif
    assert_string_equal(text_of("mode"), "cost");
    assert_string_equal(text_of("unwinder"), "libunwind");
    assert_string_equal(text_of("codecs"), "all");
    assert_string_equal(text_of("output"), "");
    assert_string_equal(text_of("live"), "");
    assert_string_equal(text_of("version"), COMPTRACE_VERSION);
    assert_int_equal(number("period"), 4000000);
    assert_int_equal(number("warmup"), 10000);
    assert_int_equal(number("depth"), 64);
    assert_int_equal(number("memory"), 16 << 20);
    assert_string_equal(text_of("overhead"), "0.03");
    assert_string_equal(text_of("clock"), "auto");
}

TEST(patch_is_fixed_from_the_start)
{
    uint64_t off = 0, on = 1, wrong = 2;
    assert_int_equal(comptrace_ctl("patch", NULL, NULL, &off, sizeof off), 0);
    assert_int_equal(comptrace_ctl("patch", NULL, NULL, &on, sizeof on), -EBUSY);
    assert_int_equal(comptrace_ctl("patch", NULL, NULL, &wrong, sizeof wrong), -EINVAL);
    assert_int_equal(number("patch"), 0);
}

TEST(memory_can_change_until_the_first_call)
{
    uint64_t size = 2 << 20, capacity = number("stats.site_capacity");
    set_number("depth", 7);
    set_number("memory", size);
    assert_int_equal(number("memory"), size);
    assert_int_equal(number("depth"), 7);
    assert_in_range(number("stats.site_capacity"), capacity / 10, capacity / 7);
    assert_int_equal(comptrace_ctl("live", NULL, NULL, "/no/such/file", 13), -ENOENT);
    assert_int_equal(comptrace_ctl("live", NULL, NULL, "/proc/self/cwd", 14), -ELOOP);
    assert_int_equal(comptrace_ctl("live", NULL, NULL, "/dev/null", 9), -EPROTO);
    comptrace_enable();
    compress_zeros(NULL, 100, 1);
    assert_int_equal(number("stats.calls"), 1);
    assert_int_equal(comptrace_ctl("memory", NULL, NULL, &size, sizeof size), -EBUSY);
}

TEST(ctl_reads_the_old_value_and_takes_narrow_numbers)
{
    bool old = false, off = false;
    uint32_t depth = 9;
    size_t size = sizeof old;
    assert_int_equal(comptrace_ctl("enabled", &old, &size, &off, sizeof off), 0);
    assert_true(old && !comptrace_is_enabled());
    assert_int_equal(comptrace_ctl("depth", NULL, NULL, &depth, sizeof depth), 0);
    assert_int_equal(number("depth"), 9);
    assert_int_equal(comptrace_ctl("mode", NULL, NULL, "count", sizeof "count"), 0);
    assert_string_equal(text_of("mode"), "count");
}

TEST(ctl_refuses_and_changes_nothing)
{
    uint64_t zero = 0;
    char small[3];
    size_t size = sizeof small;
    errno = EDOM;
    assert_int_equal(comptrace_ctl("speed", NULL, NULL, &zero, sizeof zero), -ENOENT);
    assert_int_equal(comptrace_ctl("stats.zstd.calls", NULL, NULL, NULL, 0), -ENOENT);
    assert_int_equal(comptrace_ctl("period", NULL, NULL, &zero, sizeof zero), -EINVAL);
    assert_int_equal(comptrace_ctl("period", NULL, NULL, "100", 3), -EINVAL);
    assert_int_equal(comptrace_ctl("mode", NULL, NULL, "fast", 4), -EINVAL);
    assert_int_equal(comptrace_ctl("stats.calls", NULL, NULL, &zero, sizeof zero), -EPERM);
    assert_int_equal(comptrace_ctl(NULL, NULL, NULL, NULL, 0), -EINVAL);
    assert_int_equal(comptrace_ctl("mode", small, NULL, NULL, 0), -EINVAL);
    assert_int_equal(comptrace_ctl("mode", small, &size, "cost", 4), -ERANGE);
    assert_int_equal(errno, EDOM);
    assert_int_equal(size, sizeof "calls");
    assert_string_equal(text_of("mode"), "calls");
    assert_int_equal(number("period"), 1);
}

TEST(statistics_follow_the_calls_until_a_reset)
{
    size_t packed = compress_zeros(NULL, 1000, 1);
    comptrace_disable();
    compress_zeros(NULL, 50, 1);
    comptrace_enable();
    set_text("codecs", "lz4,custom");
    compress_zeros(NULL, 60, 1);
    assert_int_equal(number("stats.zstd.compress.uncompressed_bytes"), 1000);
    assert_int_equal(number("stats.compressed_bytes"), packed);
    assert_int_equal(number("stats.zstd.decompress.calls"), 0);
    assert_int_equal(number("stats.samples"), 1);
    assert_int_equal(number("stats.sites"), 1);
    comptrace_reset();
    assert_int_equal(number("stats.calls") + number("stats.samples") + number("stats.sites"), 0);
}

TEST(the_warm_up_samples_exactly_its_calls)
{
    set_number("period", 1000000000000);
    set_number("warmup", 25);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 100; i++)
            compress_zeros(NULL, 100, 1);
        assert_int_equal(number("stats.samples"), 25);
        comptrace_reset();
    }
}

static void *compress_once(void *unused)
{
    compress_zeros(NULL, 100, 1);
    return unused;
}

static void describe_labels(const struct comptrace_site *site, char *text, size_t size)
{
    text[0] = '\0';
    for (size_t i = 0; i < site->label_count; i++)
        snprintf(text + strlen(text), size - strlen(text), "%s=%s;", site->labels[i].key,
                 site->labels[i].value);
}

TEST(labels_split_sites_whatever_their_order)
{
    static const char *const steps[][2] = {
        { "tenant", "a" },  { "job", "x" },    { "tenant", "bb" },
        { "tenant", NULL }, { "tenant", "a" },
    };
    for (volatile size_t i = 0; i < COUNT(steps); i++) {
        assert_int_equal(comptrace_label_set(steps[i][0], steps[i][1]), 0);
        compress_once(NULL);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, compress_once, NULL);
    pthread_join(thread, NULL);

    static const char *const expected[] = { "tenant=a;", "job=x;tenant=a;", "job=x;tenant=bb;",
                                            "job=x;", "" };
    uint64_t samples[COUNT(expected)] = { 0 };
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    assert_int_equal(site_count(snapshot), COUNT(expected));
    for (size_t i = 0; i < COUNT(expected); i++) {
        char text[64];
        describe_labels(comptrace_snapshot_site(snapshot, i), text, sizeof text);
        for (size_t k = 0; k < COUNT(expected); k++)
            if (strcmp(text, expected[k]) == 0)
                samples[k] += comptrace_snapshot_site(snapshot, i)->samples;
    }
    assert_memory_equal(samples, ((uint64_t[]){ 1, 2, 1, 1, 1 }), sizeof samples);
    comptrace_snapshot_free(snapshot);
}

TEST(labels_have_a_limit)
{
    char value[COMPTRACE_LABEL_BYTES] = { 0 };
    memset(value, 'v', sizeof value - sizeof "k" - 1);
    assert_int_equal(comptrace_label_set("k", value), 0);
    assert_int_equal(comptrace_label_set("more", ""), -ENOSPC);
    assert_int_equal(comptrace_label_set("", "v"), -EINVAL);
    compress_once(NULL);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    assert_int_equal(comptrace_snapshot_site(snapshot, 0)->label_count, 1);
    assert_string_equal(comptrace_snapshot_site(snapshot, 0)->labels[0].value, value);
    comptrace_snapshot_free(snapshot);
}

static void compress_at_thread_end(void *unused)
{
    compress_once(unused);
}

static void *label_until_the_end(void *key)
{
    comptrace_label_set("mine", "x");
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void *label_anew(void *unused)
{
    comptrace_label_set("next", "y");
    return compress_once(unused);
}

TEST(labels_last_as_long_as_their_thread)
{
    comptrace_label_set("main", "z"); /* so that the library's key comes before this one */
    pthread_key_t key;
    assert_int_equal(pthread_key_create(&key, compress_at_thread_end), 0);
    void *(*const works[])(void *) = { label_until_the_end, label_anew };
    static const char *const expected[] = { "mine=x;", "next=y;" };
    for (size_t i = 0; i < COUNT(works); i++) {
        comptrace_reset();
        pthread_t thread;
        pthread_create(&thread, NULL, works[i], &key);
        pthread_join(thread, NULL);
        comptrace_snapshot *snapshot = comptrace_snapshot_take();
        char text[64];
        assert_int_equal(site_count(snapshot), 1);
        describe_labels(comptrace_snapshot_site(snapshot, 0), text, sizeof text);
        assert_string_equal(text, expected[i]);
        comptrace_snapshot_free(snapshot);
    }
    pthread_key_delete(key);
}

static char heard[256];

static void listen(const char *algorithm, size_t uncompressed, size_t compressed)
{
    snprintf(heard + strlen(heard), sizeof heard - strlen(heard), "%s %zu %zu;", algorithm,
             uncompressed, compressed);
    compress_zeros(NULL, 77, 1);
    errno = EIO;
}

TEST(the_callback_hears_each_sample_but_not_its_own_calls)
{
    char expected[64];
    assert_null(comptrace_set_callback(listen));
    errno = EDOM;
    snprintf(expected, sizeof expected, "zstd:3,15 32768 %zu;", compress_zeros(NULL, 32768, 3));
    assert_int_equal(errno, EDOM);
    assert_string_equal(heard, expected);
    assert_int_equal(number("stats.calls"), 1);
    set_text("mode", "count");
    compress_once(NULL);
    assert_string_equal(heard, expected);
    assert_true(comptrace_set_callback(NULL) == listen);
}

static jmp_buf escape;

static void jump_away(const char *algorithm, size_t uncompressed, size_t compressed)
{
    (void)algorithm, (void)uncompressed, (void)compressed;
    longjmp(escape, 1);
}

TEST(a_callback_that_never_returns_does_not_silence_the_thread)
{
    comptrace_set_callback(jump_away);
    if (!setjmp(escape))
        compress_once(NULL);
    comptrace_set_callback(NULL);
    compress_once(NULL);
    assert_int_equal(number("stats.calls"), 2);
}

TEST(the_ring_gives_recent_samples_and_counts_the_missed)
{
    static struct comptrace_record records[2000];
    uint64_t cursor = 0, missed;
    while (comptrace_ring_read(&cursor, records, sizeof *records, COUNT(records), NULL))
        continue;
    size_t packed = compress_zeros(NULL, 1234, 2);
    assert_int_equal(comptrace_ring_read(&cursor, records, sizeof *records, 9, &missed), 1);
    assert_int_equal(missed, 0);
    assert_string_equal(records[0].codec, "zstd");
    assert_true(records[0].uncompressed_bytes == 1234 && records[0].compressed_bytes == packed);
    assert_true(records[0].level == 2 && records[0].weight == 1 &&
                records[0].pid == (uint32_t)getpid());
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    assert_int_equal(records[0].site_id, comptrace_snapshot_site(snapshot, 0)->id);
    comptrace_snapshot_free(snapshot);

    for (size_t size = 1; size <= COUNT(records); size++)
        compress_zeros(NULL, size, 1);
    size_t count = comptrace_ring_read(&cursor, records, sizeof *records, COUNT(records), &missed);
    assert_true(missed > 0 && count + missed == COUNT(records));
    assert_int_equal(records[0].uncompressed_bytes, missed + 1);

    /* A caller that was built with a shorter record gets the start of each. */
    uint64_t sequences[3] = { 0 };
    cursor -= 2;
    assert_int_equal(comptrace_ring_read(&cursor, (void *)sequences, sizeof *sequences, 2, NULL),
                     2);
    assert_true(sequences[1] == cursor - 1 && sequences[2] == 0);
}

static int refuse_bytes(void *calls, const char *bytes, size_t size)
{
    (void)bytes, (void)size;
    ++*(int *)calls;
    return -EDQUOT;
}

TEST(a_snapshot_is_written_as_text_or_json)
{
    compress_zeros(NULL, 2048, 4);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    compress_zeros(NULL, 1, 4);
    char *written;
    size_t size;
    FILE *file = open_memstream(&written, &size);
    assert_int_equal(comptrace_snapshot_print(snapshot, COMPTRACE_JSON, file), 0);
    assert_non_null(strstr(written, "\"calls\": 1, \"errors\": 0, \"uncompressed_bytes\": 2048,"));
    assert_int_equal(comptrace_snapshot_print(snapshot, COMPTRACE_TEXT, file), 0);
    assert_non_null(strstr(written, "100% of the time  zstd:4,11 compress"));
    fclose(file);
    free(written);

    int calls = 0;
    assert_int_equal(comptrace_snapshot_write(snapshot, COMPTRACE_JSON, refuse_bytes, &calls),
                     -EDQUOT);
    assert_int_equal(calls, 1);
    assert_int_equal(comptrace_snapshot_write(NULL, COMPTRACE_JSON, refuse_bytes, &calls), -EINVAL);
    assert_int_equal(comptrace_snapshot_write(snapshot, COMPTRACE_JSON, NULL, NULL), -EINVAL);
    assert_int_equal(comptrace_snapshot_print(snapshot, COMPTRACE_PPROF + 1, stdout), -EINVAL);
    assert_int_equal(comptrace_snapshot_print(snapshot, COMPTRACE_TEXT, NULL), -EINVAL);
    assert_null(comptrace_snapshot_total(NULL, 0));
    assert_null(comptrace_snapshot_site(NULL, 0));
    comptrace_snapshot_free(NULL);
    file = fopen("/dev/full", "w");
    assert_int_equal(comptrace_snapshot_print(snapshot, COMPTRACE_TEXT, file), -ENOSPC);
    fclose(file);
    comptrace_snapshot_free(snapshot);
}

static NOINLINE void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        compress_once(NULL);
    KEEP_FRAME();
}

static void assert_stack(const char *unwinder, uint64_t limit, size_t least, size_t most,
                         uint32_t flags)
{
    set_text("unwinder", unwinder);
    set_number("depth", limit);
    comptrace_reset();
    recurse(30);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    const struct comptrace_site *site = comptrace_snapshot_site(snapshot, 0);
    assert_in_range(site->depth, least, most);
    assert_int_equal(site->flags, flags);
    for (size_t i = 0; i < site->depth && i < 30; i++)
        assert_non_null(strstr(site->stack[i]->module->path, "test_control"));
    comptrace_snapshot_free(snapshot);
}

TEST(stacks_are_whole_or_marked_as_cut)
{
    assert_stack("libunwind", 256, 35, 50, 0);
    assert_stack("libgcc", 256, 35, 50, 0);
    assert_stack("libunwind", 10, 10, 10, COMPTRACE_STACK_CUT);
    assert_stack("none", 64, 0, 0, 0);
}

TEST(a_codec_of_the_hosts_own)
{
    struct comptrace_call call;
    for (volatile int i = 0; i < 3; i++) {
        assert_int_equal(comptrace_begin(&call, "run-length.v2", COMPTRACE_COMPRESS, 7), 0);
        comptrace_end(&call, 1000, i ? 250 : 0, i == 0);
        comptrace_end(&call, 1000, 250, false); /* a second end counts nothing */
    }
    assert_int_equal(comptrace_begin(&call, "no spaces", COMPTRACE_COMPRESS, 1), -EINVAL);
    comptrace_end(&call, 5, 5, false);
    assert_int_equal(number("stats.run-length.v2.compress.uncompressed_bytes"), 3000);
    assert_int_equal(number("stats.calls"), 3);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    const struct comptrace_site *site = comptrace_snapshot_site(snapshot, 0);
    assert_string_equal(site->algorithm, "run-length.v2:7");
    assert_true(site->calls.value == 3 && site->errors == 1 && site->ratio == 4);
    assert_non_null(strstr(site->stack[0]->module->path, "test_control"));
    comptrace_snapshot_free(snapshot);

    for (int i = 1; i <= 24; i++) {
        char name[24];
        snprintf(name, sizeof name, "codec%d", i);
        assert_int_equal(comptrace_begin(&call, name, COMPTRACE_DECOMPRESS, 0),
                         i < 24 ? 0 : -ENOSPC);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_are_the_documented_ones),
        cmocka_unit_test(memory_can_change_until_the_first_call),
        AFRESH(ctl_reads_the_old_value_and_takes_narrow_numbers),
        AFRESH(ctl_refuses_and_changes_nothing),
        AFRESH(statistics_follow_the_calls_until_a_reset),
        AFRESH(the_warm_up_samples_exactly_its_calls),
        AFRESH(patch_is_fixed_from_the_start),
        AFRESH(labels_split_sites_whatever_their_order),
        AFRESH(labels_have_a_limit),
        AFRESH(labels_last_as_long_as_their_thread),
        AFRESH(the_callback_hears_each_sample_but_not_its_own_calls),
        AFRESH(a_callback_that_never_returns_does_not_silence_the_thread),
        AFRESH(the_ring_gives_recent_samples_and_counts_the_missed),
        AFRESH(a_snapshot_is_written_as_text_or_json),
        AFRESH(stacks_are_whole_or_marked_as_cut),
        AFRESH(a_codec_of_the_hosts_own),
    };
    return cmocka_run_group_tests(tests, NULL, say_nothing_at_exit);
}
