#include "../test.h"

#include <pthread.h>

#include "base/clock.h"
#include "export/json.h"
#include "export/text.h"
#include "profile/modules.h"
#include "profile/profile.h"
#include "profile/ring.h"
#include "profile/totals.h"
#include "snapshot/extract.h"

static struct ct_profile profile;

static int create(void **state)
{
    (void)state;
    return ct_profile_create(&profile, CT_SMALLEST_PROFILE, NULL, 0);
}

static int destroy(void **state)
{
    (void)state;
    ct_profile_close(&profile);
    return 0;
}

/* One call of 1,000 bytes, as the library would record it. */
static uint64_t add_call(uint64_t offset)
{
    struct ct_module_name name = { "/opt/", "app", (const uint8_t *)"\xab\x12", 2, { 0 } };
    uint64_t frame = ct_frame_pack(ct_modules_add(&profile, &name), offset);
    struct ct_site_key key = {
        { .level = 3, .program_size = 3, .labels_size = 4, .depth = 1 }, "app", "k\0v", &frame
    };
    key.head.modules_hash = ct_chain_module(0, ct_module_id(&name));
    const struct ct_figures figures = { 1000, 100, { 5, 5 }, .frame_size = 1000 };
    const struct ct_weighted_sample sample = { &figures, &(struct ct_sample_waste){ 0 }, 1, true,
                                               0 };
    struct ct_totals *totals = &ct_profile_pick_stripe(&profile)->totals[CT_ZSTD][0];
    CT_ADD(totals->calls, 1);
    CT_ADD(totals->uncompressed_bytes, 1000);
    CT_ADD(totals->compressed_bytes, 100);
    ct_ring_add(&profile, &(struct comptrace_record){ .unix_ns = ct_unix_ns(), .time_ns = offset });
    return ct_sites_add(&profile, &key, &sample).id;
}

static double calls_in_sites(const comptrace_snapshot *snapshot)
{
    double calls = 0;
    for (size_t i = 0; i < snapshot->sites.count; i++)
        calls += ((const struct comptrace_site *)snapshot->sites.items[i])->calls.value;
    return calls;
}

TEST(equal_samples_share_a_site)
{
    uint64_t id = add_call(0x1234);
    assert_int_equal(add_call(0x1234), id);
    assert_int_not_equal(add_call(0x1235), id);
    comptrace_snapshot *snapshot = ct_profile_extract(&profile);
    const struct comptrace_site *site = snapshot->sites.items[0];
    assert_int_equal(snapshot->sites.count, 2);
    assert_int_equal(site->id, id);
    assert_int_equal(site->samples, 2);
    assert_string_equal(site->program, "app");
    assert_string_equal(site->labels[0].value, "v");
    assert_string_equal(site->stack[0]->module->path, "/opt/app");
    assert_string_equal(site->stack[0]->module->build_id, "ab12");
    assert_int_equal(site->stack[0]->offset, 0x1234);
    assert_between(site->call_sizes[10], 2, 2);
    assert_between(site->typical_size, 999.999, 1000.001);
    ct_snapshot_free(snapshot);
}

TEST(a_full_table_counts_what_it_drops_and_a_reset_frees_it)
{
    for (uint64_t round = 0; round < 3; round++) {
        for (uint64_t i = 0; i < 1000; i++)
            add_call(1000 * round + i);
        comptrace_snapshot *snapshot = ct_profile_extract(&profile);
        size_t kept = profile.sites.classes[CT_ORDINARY_SLOT].count;
        assert_int_equal(snapshot->sites.count, kept + 1);
        assert_int_equal(snapshot->dropped_samples, 1000 - kept);
        assert_between(calls_in_sites(snapshot), 1000, 1000);
        assert_int_equal(ct_profile_total(&profile, CT_ZSTD, 0).uncompressed_bytes, 1000000);
        ct_snapshot_free(snapshot);
        ct_profile_reset(&profile);
    }
}

static void *add_many(void *unused)
{
    for (uint64_t i = 0; i < 20000; i++)
        add_call(i % 20);
    return unused;
}

TEST(threads_lose_no_sample_and_double_no_site)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_many, NULL), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(ct_sites_count(&profile).sites, 20);
    comptrace_snapshot *snapshot = ct_profile_extract(&profile);
    assert_between(calls_in_sites(snapshot), 80000, 80000);
    ct_snapshot_free(snapshot);
}

TEST(a_writer_that_died_with_a_slot_blocks_nobody)
{
    ct_slots_claim(&profile.sites, CT_ORDINARY_SLOT, 1); /* and never filled */
    assert_int_not_equal(add_call(1), 0);
    comptrace_snapshot *snapshot = ct_profile_extract(&profile);
    assert_int_equal(snapshot->sites.count, 1);
    assert_int_equal(snapshot->damaged_sites, 0);
    ct_snapshot_free(snapshot);
}

TEST(the_ring_says_what_was_missed)
{
    uint64_t cursor = 0, missed = 0;
    struct comptrace_record record;
    for (uint64_t i = 0; i < profile.ring_count + 10; i++)
        add_call(i);
    for (uint64_t i = 10; i < profile.ring_count + 10; i++) {
        assert_true(ct_ring_next(&profile, &cursor, &record, &missed));
        assert_int_equal(record.sequence, i);
        assert_int_equal(record.time_ns, i);
    }
    assert_false(ct_ring_next(&profile, &cursor, &record, &missed));
    assert_int_equal(missed, 10);
}

TEST(a_reader_waits_for_a_slow_writer_but_not_for_a_dead_one)
{
    uint64_t cursor = 0, missed = 0;
    struct comptrace_record record = { .unix_ns = ct_unix_ns() - 2 * CT_NS_PER_SECOND };
    CT_ADD(profile.header->ring_head, 1);
    ct_ring_add(&profile, &record);
    CT_ADD(profile.header->ring_head, 1);
    assert_true(ct_ring_next(&profile, &cursor, &record, &missed));
    assert_int_equal(record.sequence, 1);
    assert_false(ct_ring_next(&profile, &cursor, &record, &missed));
    assert_int_equal(missed, 1);
    assert_int_equal(cursor, 2);
}

TEST(a_changed_key_is_reported_as_damage)
{
    add_call(1);
    add_call(2);
    CT_ADD(((struct ct_site_slot *)ct_slot_at(&profile.sites, 0))->key[4], 1);
    comptrace_snapshot *snapshot = ct_profile_extract(&profile);
    assert_int_equal(snapshot->sites.count, 1);
    assert_int_equal(snapshot->damaged_sites, 1);
    ct_snapshot_free(snapshot);
}

static int count_bytes(void *total, const char *bytes, size_t size)
{
    (void)bytes;
    *(size_t *)total += size;
    return 0;
}

TEST(noise_anywhere_harms_neither_writer_nor_reader)
{
    uint64_t seed = 3;
    for (int round = 0; round < 300; round++) {
        if (round % 10 == 0)
            memset(profile.header, 0, profile.size);
        size_t limit = round % 3 ? profile.size : sizeof *profile.header;
        size_t start = next_random(&seed) % limit;
        size_t wanted = (size_t)1 << next_random(&seed) % 18;
        size_t size = CT_MIN(limit - start, wanted);
        fill_with_noise((char *)profile.header + start, size, seed);
        for (uint64_t i = 0; i < 20; i++)
            add_call(next_random(&seed) % 50);
        ct_profile_add_codec(&profile, "mine");

        uint64_t cursor = 0, missed = 0;
        struct comptrace_record record;
        for (size_t read = 0; ct_ring_next(&profile, &cursor, &record, &missed); read++)
            assert_true(read < profile.ring_count);
        comptrace_snapshot *snapshot = ct_profile_extract(&profile);
        struct ct_writer writer;
        size_t written = 0;
        ct_writer_start(&writer, count_bytes, &written);
        ct_write_json(&writer, snapshot);
        ct_write_text(&writer, snapshot, CT_USUAL_STYLE);
        assert_int_equal(ct_writer_finish(&writer), 0);
        assert_true(written > 0);
        ct_snapshot_free(snapshot);
    }
}

TEST(the_parts_fit_every_size)
{
    for (size_t size = CT_SMALLEST_PROFILE; size <= CT_LARGEST_PROFILE; size += size / 3 + 1) {
        struct ct_profile view;
        assert_int_equal(ct_profile_create(&view, size, NULL, 0), 0);
        size_t sites = ct_slots_capacity(&view.sites);
        assert_true((char *)(view.evicted_sites + sites) <= (char *)view.header + size);
        assert_in_range(view.sites.classes[CT_ORDINARY_SLOT].count, 64, sites - 1);
        assert_in_range(sites, 1, (1 << 24) - 2);
        assert_in_range(ct_slots_capacity(&view.modules), 2, CT_NO_MODULE);
        ct_profile_close(&view);
    }
}

TEST(the_default_size_holds_as_many_sites_as_in_the_first_release)
{
    struct ct_profile view;
    assert_int_equal(ct_profile_create(&view, ct_options[CT_MEMORY].initial, NULL, 0), 0);
    assert_true(view.sites.classes[CT_ORDINARY_SLOT].count >= 7985);
    ct_profile_close(&view);
}

#define WITH_PROFILE(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(equal_samples_share_a_site),
        WITH_PROFILE(a_full_table_counts_what_it_drops_and_a_reset_frees_it),
        WITH_PROFILE(threads_lose_no_sample_and_double_no_site),
        WITH_PROFILE(a_writer_that_died_with_a_slot_blocks_nobody),
        WITH_PROFILE(the_ring_says_what_was_missed),
        WITH_PROFILE(a_reader_waits_for_a_slow_writer_but_not_for_a_dead_one),
        WITH_PROFILE(a_changed_key_is_reported_as_damage),
        WITH_PROFILE(noise_anywhere_harms_neither_writer_nor_reader),
        cmocka_unit_test(the_parts_fit_every_size),
        cmocka_unit_test(the_default_size_holds_as_many_sites_as_in_the_first_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
