/*
 * A program that was written for release 0.1.0. It uses all of that release's header, which is kept
 * beside it. Neither file may change to suit a later release.
 */
#include "comptrace.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "../../test.h"

enum { PAGE = 4000 };

static char text[PAGE], packed[2 * PAGE];

static uint64_t number(const char *name)
{
    uint64_t value = UINT64_MAX;
    assert_int_equal(comptrace_ctl(name, &value, &(size_t){ sizeof value }, NULL, 0), 0);
    return value;
}

static const char *words(const char *name)
{
    static char value[4096];
    assert_int_equal(comptrace_ctl(name, value, &(size_t){ sizeof value }, NULL, 0), 0);
    return value;
}

static int set_number(const char *name, uint64_t value)
{
    return comptrace_ctl(name, NULL, NULL, &value, sizeof value);
}

static int set_words(const char *name, const char *value)
{
    return comptrace_ctl(name, NULL, NULL, value, strlen(value));
}

static NOINLINE size_t compress_page(size_t room)
{
    size_t size = ZSTD_compress(packed, room, text, PAGE, 5);
    KEEP_FRAME();
    return size;
}

static struct seen {
    struct comptrace_sample sample;
    char codec[24], algorithm[48], labels[COMPTRACE_LABEL_BYTES], callback_algorithm[48];
    void *leaf;
    size_t samples, captures, callback_uncompressed, callback_compressed;
} seen;

void comptrace_hook_sample(const struct comptrace_sample *sample)
{
    seen.sample = *sample;
    seen.samples++;
    seen.leaf = sample->depth ? sample->stack[0] : NULL;
    snprintf(seen.codec, sizeof seen.codec, "%s", sample->codec);
    snprintf(seen.algorithm, sizeof seen.algorithm, "%s", sample->algorithm);
    memcpy(seen.labels, sample->labels, sample->labels_size);
}

size_t comptrace_hook_capture_stack(void **frames, size_t capacity)
{
    seen.captures++;
    return comptrace_capture_stack(frames, capacity);
}

static void callback(const char *algorithm, size_t uncompressed, size_t compressed)
{
    snprintf(seen.callback_algorithm, sizeof seen.callback_algorithm, "%s", algorithm);
    seen.callback_uncompressed = uncompressed;
    seen.callback_compressed = compressed;
}

static int start_afresh(void **state)
{
    (void)state;
    comptrace_enable();
    comptrace_reset();
    comptrace_labels_clear();
    seen = (struct seen){ 0 };
    return set_words("mode", "calls") || set_number("period", 1) || set_number("warmup", 0) ||
           set_number("depth", 64) || set_words("codecs", "all") ||
           set_words("unwinder", "libunwind");
}

/* Comes first, because two of the options are fixed by the first call. */
TEST(options)
{
    assert_false(comptrace_is_enabled());
    assert_int_equal(number("enabled"), 0);
    assert_true(strlen(words("version")) >= strlen(COMPTRACE_VERSION));

    static const char *const numbers[] = { "period", "warmup", "seed", "depth" };
    for (size_t i = 0; i < COUNT(numbers); i++) {
        assert_int_equal(set_number(numbers[i], 100 + i), 0);
        assert_int_equal(number(numbers[i]), 100 + i);
    }
    assert_int_equal(set_number("memory", 128 << 10), 0);
    assert_int_equal(number("memory"), 128 << 10);

    static const char *const texts[][2] = {
        { "mode", "count" },
        { "mode", "calls" },
        { "mode", "cost" },
        { "unwinder", "none" },
        { "unwinder", "libgcc" },
        { "unwinder", "libunwind" },
        { "codecs", "zstd,zlib,lz4,brotli" },
        { "codecs", "snappy,xz,bzip2,libdeflate,custom" },
        { "codecs", "all" },
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        assert_int_equal(set_words(texts[i][0], texts[i][1]), 0);
        assert_string_equal(words(texts[i][0]), texts[i][1]);
    }
    assert_int_equal(set_words("output", "client.json"), 0);
    assert_non_null(strstr(words("output"), "/client.json"));
    assert_int_equal(set_words("live", "client.live"), 0);
    assert_non_null(strstr(words("live"), "/client.live"));

    uint32_t old = 0, new = 7;
    assert_int_equal(comptrace_ctl("depth", &old, &(size_t){ sizeof old }, &new, sizeof new), 0);
    assert_int_equal(old, 103);
    assert_int_equal(comptrace_ctl("enabled", NULL, NULL, &(bool){ true }, sizeof(bool)), 0);
    assert_true(comptrace_is_enabled());

    size_t size = 1;
    assert_int_equal(comptrace_ctl("mode", packed, &size, NULL, 0), -ERANGE);
    assert_int_equal(size, sizeof "cost");
    assert_int_equal(set_number("no such option", 1), -ENOENT);
    assert_int_equal(set_number("period", 0), -EINVAL);
    assert_int_equal(set_number("stats.calls", 0), -EPERM);
    assert_int_equal(set_number("memory", 1 << 20), -EBUSY);
}

TEST(statistics)
{
    size_t size = compress_page(sizeof packed);
    ZSTD_decompress(text, PAGE, packed, size);
    compress_page(9);
    comptrace_disable();
    compress_page(sizeof packed);

    assert_int_equal(number("stats.samples"), 3);
    assert_int_equal(number("stats.dropped"), 0);
    assert_int_equal(number("stats.sites"), 3);
    assert_true(number("stats.site_capacity") > 3);
    assert_int_equal(number("stats.calls"), 3);
    assert_int_equal(number("stats.errors"), 1);
    assert_int_equal(number("stats.uncompressed_bytes"), 3 * PAGE);
    assert_int_equal(number("stats.compressed_bytes"), 2 * size);
    assert_int_equal(number("stats.zstd.compress.calls"), 2);
    assert_int_equal(number("stats.zstd.compress.errors"), 1);
    assert_int_equal(number("stats.zstd.decompress.uncompressed_bytes"), PAGE);
    assert_int_equal(number("stats.zstd.decompress.compressed_bytes"), size);
    assert_int_equal(number("stats.libdeflate.compress.calls"), 0);
}

TEST(hooks_and_the_callback)
{
    assert_int_equal(comptrace_label_set("", "a"), -EINVAL);
    assert_int_equal(comptrace_label_set("tenant", "a"), 0);
    comptrace_callback before = comptrace_set_callback(callback);
    size_t size = compress_page(sizeof packed);
    assert_true(comptrace_set_callback(before) == callback);

    assert_string_equal(seen.callback_algorithm, "zstd:5,12");
    assert_int_equal(seen.callback_uncompressed, PAGE);
    assert_int_equal(seen.callback_compressed, size);
    assert_int_equal(seen.samples, 1);
    assert_int_equal(seen.captures, 1);
    assert_true(seen.sample.size >= sizeof seen.sample);
    assert_string_equal(seen.codec, "zstd");
    assert_string_equal(seen.algorithm, "zstd:5,12");
    assert_int_equal(seen.sample.direction, COMPTRACE_COMPRESS);
    assert_int_equal(seen.sample.level, 5);
    assert_int_equal(seen.sample.window_log, 12);
    assert_int_equal(seen.sample.workers, 0);
    assert_int_equal(seen.sample.uncompressed_bytes, PAGE);
    assert_int_equal(seen.sample.compressed_bytes, size);
    assert_true(seen.sample.time_ns > 0 && seen.sample.weight == 1);
    assert_in_range((uintptr_t)seen.leaf - (uintptr_t)compress_page, 1, 200);
    assert_int_equal(seen.sample.labels_size, sizeof "tenant\0a");
    assert_memory_equal(seen.labels, "tenant\0a", sizeof "tenant\0a");
}

TEST(flags)
{
    const uint32_t known = COMPTRACE_DICTIONARY | COMPTRACE_STREAMED | COMPTRACE_TIME_UNKNOWN |
                           COMPTRACE_WORKER | COMPTRACE_STACK_CUT | COMPTRACE_OVERFLOW |
                           COMPTRACE_FAILED | COMPTRACE_WHOLE_FRAME;
    ZSTD_CCtx *context = ZSTD_createCCtx();
    compress_page(sizeof packed);
    assert_int_equal(seen.sample.flags & known, 0);
    compress_page(9);
    assert_int_equal(seen.sample.flags & known, COMPTRACE_FAILED);
    ZSTD_compress_usingDict(context, packed, sizeof packed, text, PAGE, text, PAGE, 1);
    assert_int_equal(seen.sample.flags & known, COMPTRACE_DICTIONARY);
    ZSTD_compressStream(context, &(ZSTD_outBuffer){ packed, sizeof packed, 0 },
                        &(ZSTD_inBuffer){ text, PAGE, 0 });
    assert_int_equal(seen.sample.flags & known, COMPTRACE_STREAMED);
    set_number("depth", 1);
    compress_page(sizeof packed);
    assert_int_equal(seen.sample.flags & known, COMPTRACE_STACK_CUT);
    ZSTD_freeCCtx(context);
}

TEST(the_ring)
{
    struct comptrace_record records[2], *record = &records[1];
    uint64_t cursor = 0, missed = 1;
    while (comptrace_ring_read(&cursor, records, sizeof *records, 2, NULL) > 0)
        continue;
    uint64_t earliest_ns = (uint64_t)(time(NULL) - 1) * 1000000000;
    size_t size = compress_page(sizeof packed);
    comptrace_reset();
    ZSTD_decompress(text, PAGE, packed, size);
    assert_int_equal(comptrace_ring_read(&cursor, records, sizeof *records, 2, &missed), 2);
    assert_int_equal(missed, 0);

    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    assert_int_equal(record->site_id, comptrace_snapshot_site(snapshot, 0)->id);
    comptrace_snapshot_free(snapshot);
    assert_int_equal(record->sequence, records[0].sequence + 1);
    assert_true(record->unix_ns > earliest_ns && record->weight == 1);
    assert_int_equal(record->uncompressed_bytes, PAGE);
    assert_int_equal(record->compressed_bytes, size);
    assert_int_equal(record->time_ns, seen.sample.time_ns);
    assert_int_equal(record->pid, getpid());
    assert_int_equal(record->direction, COMPTRACE_DECOMPRESS);
    assert_int_equal(record->flags, seen.sample.flags);
    assert_true(record->level == COMPTRACE_LEVEL_UNKNOWN);
    assert_int_equal(records[0].window_log, 12);
    assert_int_equal(record->workers, 0);
    assert_string_equal(record->codec, "zstd");
}

static void check_exact(struct comptrace_estimate estimate, uint64_t value)
{
    assert_true(estimate.value == (double)value && estimate.standard_error == 0);
}

TEST(a_snapshot)
{
    comptrace_label_set("tenant", "a");
    comptrace_label_set("route", "/");
    size_t size = compress_page(sizeof packed);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();

    const struct comptrace_total *total = comptrace_snapshot_total(snapshot, 0);
    assert_null(comptrace_snapshot_total(snapshot, 1));
    assert_string_equal(total->codec, "zstd");
    assert_int_equal(total->direction, COMPTRACE_COMPRESS);
    assert_int_equal(total->calls, 1);
    assert_int_equal(total->errors, 0);
    assert_int_equal(total->uncompressed_bytes, PAGE);
    assert_int_equal(total->compressed_bytes, size);

    const struct comptrace_site *site = comptrace_snapshot_site(snapshot, 0);
    assert_null(comptrace_snapshot_site(snapshot, 1));
    assert_string_equal(site->codec, "zstd");
    assert_string_equal(site->algorithm, "zstd:5,12");
    assert_string_equal(site->program, "client");
    assert_int_equal(site->direction, COMPTRACE_COMPRESS);
    assert_int_equal(site->level, 5);
    assert_int_equal(site->window_log, 12);
    assert_int_equal(site->workers, 0);
    assert_int_equal(site->flags, seen.sample.flags);
    assert_int_equal(site->label_count, 2);
    const struct comptrace_label *label = &site->labels[1];
    assert_string_equal(label->key, "tenant");
    assert_string_equal(label->value, "a");
    assert_int_equal(site->samples, 1);
    check_exact(site->calls, 1);
    check_exact(site->uncompressed_bytes, PAGE);
    check_exact(site->compressed_bytes, size);
    check_exact(site->time_ns, seen.sample.time_ns);
    assert_true(site->errors == 0);
    assert_between(site->ratio * (double)size, PAGE - 0.01, PAGE + 0.01);
    assert_between(site->typical_size, PAGE - 0.01, PAGE + 0.01);
    for (size_t i = 0; i < COMPTRACE_SIZE_BUCKETS; i++)
        assert_true(site->call_sizes[i] == (i == 12));

    assert_int_equal(site->depth, seen.sample.depth);
    const struct comptrace_frame *leaf = site->stack[0];
    const struct comptrace_module *module = leaf->module;
    assert_int_equal(leaf->offset % 4096, (uintptr_t)seen.leaf % 4096);
    assert_non_null(strstr(module->path, "/client"));
    assert_int_equal(strspn(module->build_id, "0123456789abcdef"), 40);
    comptrace_snapshot_free(snapshot);
}

static int write_to_file(void *file, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size ? 0 : -EIO;
}

TEST(a_snapshot_in_each_format)
{
    static const struct {
        enum comptrace_format format;
        const char *mark;
    } cases[] = { { COMPTRACE_TEXT, "zstd:5,12 compress" },
                  { COMPTRACE_JSON, "\"zstd:5,12\"" },
                  { COMPTRACE_PPROF, "\x1f\x8b" } };
    compress_page(sizeof packed);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *bytes;
        size_t size;
        FILE *file = open_memstream(&bytes, &size);
        comptrace_write_fn writer = write_to_file;
        assert_int_equal(comptrace_snapshot_write(snapshot, cases[i].format, writer, file), 0);
        assert_int_equal(comptrace_snapshot_print(snapshot, cases[i].format, file), 0);
        fclose(file);
        assert_non_null(strstr(bytes, cases[i].mark));
        assert_memory_equal(bytes, bytes + size / 2, size / 2);
        free(bytes);
    }
    comptrace_snapshot_free(snapshot);
}

TEST(a_codec_of_its_own)
{
    struct {
        struct comptrace_call call;
        uint64_t after;
    } guarded = { .after = 42 };
    assert_int_equal(sizeof guarded.call.opaque, 128);
    assert_int_equal(comptrace_begin(&guarded.call, "a b", COMPTRACE_COMPRESS, 1), -EINVAL);
    assert_int_equal(comptrace_begin(&guarded.call, "rle", COMPTRACE_COMPRESS, 2), 0);
    comptrace_end(&guarded.call, 900, 300, false);
    assert_int_equal(guarded.after, 42);
    assert_string_equal(seen.algorithm, "rle:2");
    assert_int_equal(number("stats.rle.compress.compressed_bytes"), 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options),
        cmocka_unit_test_setup(statistics, start_afresh),
        cmocka_unit_test_setup(hooks_and_the_callback, start_afresh),
        cmocka_unit_test_setup(flags, start_afresh),
        cmocka_unit_test_setup(the_ring, start_afresh),
        cmocka_unit_test_setup(a_snapshot, start_afresh),
        cmocka_unit_test_setup(a_snapshot_in_each_format, start_afresh),
        cmocka_unit_test_setup(a_codec_of_its_own, start_afresh),
    };
    fill_with_text(text, PAGE, 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
