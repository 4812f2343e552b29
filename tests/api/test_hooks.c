/* A program that replaces both weak hooks. */
#include "api.h"

static size_t made_up_depth;
static struct comptrace_sample last;
static char last_algorithm[32], last_labels[16];
static void *last_leaf;

size_t comptrace_hook_capture_stack(void **frames, size_t capacity)
{
    compress_zeros(NULL, 77, 1); /* must not come back here */
    if (!made_up_depth)
        return comptrace_capture_stack(frames, capacity);
    for (size_t i = 0; i < made_up_depth && i < capacity; i++)
        frames[i] = (char *)&last + i + 1;
    return made_up_depth;
}

void comptrace_hook_sample(const struct comptrace_sample *sample)
{
    last = *sample;
    last_leaf = sample->stack[0];
    snprintf(last_algorithm, sizeof last_algorithm, "%s", sample->algorithm);
    memcpy(last_labels, sample->labels, sample->labels_size);
    compress_zeros(NULL, 77, 1);
}

TEST(the_sample_hook_gets_the_whole_sample)
{
    made_up_depth = 2;
    comptrace_label_set("k", "v");
    set_number("period", 4);
    size_t packed = 0;
    while (!last.size)
        packed = compress_zeros(NULL, 5000, 2);
    assert_int_equal(last.size, sizeof last);
    assert_string_equal(last_algorithm, "zstd:2,13");
    assert_true(last.level == 2 && last.window_log == 13 && last.direction == COMPTRACE_COMPRESS);
    assert_true(last.uncompressed_bytes == 5000 && last.compressed_bytes == packed);
    assert_true(last.weight == 4 && last.time_ns > 0 && last.depth == 2);
    assert_ptr_equal(last_leaf, (char *)&last + 1);
    assert_int_equal(last.labels_size, 4);
    assert_memory_equal(last_labels, "k\0v", 4);
    assert_int_equal(number("stats.uncompressed_bytes"), 5000 * number("stats.calls"));
}

TEST(the_profile_has_the_replaced_stack_and_says_so)
{
    made_up_depth = 3;
    compress_zeros(NULL, 100, 1);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    const struct comptrace_site *site = comptrace_snapshot_site(snapshot, 0);
    assert_int_equal(site->depth, 3);
    assert_int_equal(site->stack[2]->offset, site->stack[0]->offset + 2);
    char json[8192] = "";
    FILE *file = fmemopen(json, sizeof json, "w");
    assert_int_equal(comptrace_snapshot_print(snapshot, COMPTRACE_JSON, file), 0);
    fclose(file);
    assert_non_null(strstr(json, "\"unwinder\": \"hook\""));
    comptrace_snapshot_free(snapshot);
}

TEST(a_hook_that_claims_too_many_frames_is_not_believed)
{
    made_up_depth = SIZE_MAX;
    compress_zeros(NULL, 100, 1);
    assert_int_equal(last.depth, 64);
    assert_int_equal(last.flags, COMPTRACE_STACK_CUT);
}

static NOINLINE void *compress_and_tell_caller(void)
{
    char out[64];
    ZSTD_compress(out, sizeof out, "text", 4, 1);
    return __builtin_return_address(0);
}

TEST(a_hook_that_calls_the_default_loses_our_frames_and_its_own)
{
    made_up_depth = 0;
    assert_non_null(compress_and_tell_caller());
    assert_in_range((uintptr_t)last_leaf - (uintptr_t)compress_and_tell_caller, 1, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AFRESH(the_sample_hook_gets_the_whole_sample),
        AFRESH(the_profile_has_the_replaced_stack_and_says_so),
        AFRESH(a_hook_that_claims_too_many_frames_is_not_believed),
        AFRESH(a_hook_that_calls_the_default_loses_our_frames_and_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, say_nothing_at_exit);
}
