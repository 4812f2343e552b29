/* Full tables of sites and modules: what they keep, what they give up, and that nothing is lost. */
#include "../test.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/modules.h"
#include "profile/profile.h"
#include "snapshot/extract.h"

enum { SHALLOW = 2, DEEP = 200, CHEAP_NS = 1000 };

static struct ct_profile profile;

/* Shared, as a live file is. */
static void create(size_t size)
{
    if (profile.header)
        ct_profile_close(&profile);
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(mapping != MAP_FAILED);
    ct_profile_format(&profile, mapping, size, NULL, 0);
}

/* All its frames are at `offset` in a module that is named after `module`. */
struct site {
    unsigned module;
    uint64_t offset;
    uint16_t depth;
};

/* Every figure is a whole number, so sums are exact in any order. */
static void add_figures(const struct ct_site_key *key, uint64_t cpu_ns)
{
    const struct ct_figures figures = {
        1000, 100, { 2 * cpu_ns, cpu_ns }, 1000, 100, 1, true, true
    };
    struct ct_sample_waste waste = { .judged_ns = cpu_ns, .bytes = 1000 };
    size_t kind = ct_frame_offset(key->frames[0]) % CT_WASTE_SLOTS;
    waste.kinds = 1U << kind;
    waste.wasted_ns[kind] = cpu_ns;
    struct ct_site_status status =
        ct_sites_add(&profile, key, &(struct ct_weighted_sample){ &figures, &waste, 2, true, 0 });
    ct_modules_keep(&profile, key->frames, key->head.depth, status.cost);
}

static void add_sample(struct site site, uint64_t cpu_ns)
{
    char path[16];
    snprintf(path, sizeof path, "%u", site.module);
    const struct ct_module_name name = { "/", path, (const uint8_t *)"", 0, { 0 } };
    unsigned module = ct_modules_add(&profile, &name);
    uint64_t frames[CT_STACK_LIMIT], id = ct_module_id(&name);
    struct ct_site_key key = {
        { .level = (int32_t)site.module, .depth = site.depth }, "", "", frames
    };
    for (size_t i = 0; i < site.depth; i++) {
        frames[i] = ct_frame_pack(module, site.offset);
        if (module != CT_NO_MODULE)
            key.head.modules_hash = ct_chain_module(key.head.modules_hash, id);
    }
    add_figures(&key, cpu_ns);
}

/* Of all sites, with the overflow sites. */
static struct ct_site_sums all_figures(void)
{
    static struct ct_site_copy copy;
    struct ct_site_sums all = { 0 };
    size_t sites = ct_slots_capacity(&profile.sites);
    for (size_t slot = 0; slot < sites + profile.overflow_count; slot++) {
        enum ct_site_state state = slot < sites
                                       ? ct_sites_read(&profile, slot, &copy)
                                       : ct_sites_read_overflow(&profile, slot - sites, &copy);
        assert_int_not_equal(state, CT_SITE_DAMAGED);
        if (state == CT_SITE_EMPTY)
            continue;
        all.samples += copy.figures.samples;
        for (size_t i = 0; i < CT_SUM_COUNT; i++)
            all.sums[i] += copy.figures.sums[i];
        for (size_t i = 0; i < COMPTRACE_SIZE_BUCKETS; i++)
            all.call_sizes[i] += copy.figures.call_sizes[i];
    }
    return all;
}

static size_t figures_that_differ(const struct ct_site_sums *a, const struct ct_site_sums *b)
{
    size_t count = a->samples != b->samples;
    for (size_t i = 0; i < CT_SUM_COUNT; i++)
        count += a->sums[i] != b->sums[i];
    for (size_t i = 0; i < COMPTRACE_SIZE_BUCKETS; i++)
        count += a->call_sizes[i] != b->call_sizes[i];
    return count;
}

/* The samples that a reader shows under the site's own name. */
static uint64_t samples_named(struct site wanted, uint32_t *flags)
{
    uint64_t samples = 0;
    comptrace_snapshot *snapshot = ct_profile_extract(&profile);
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        const struct comptrace_site *site = snapshot->sites.items[i];
        if (site->depth == wanted.depth && site->level == (int32_t)wanted.module &&
            site->stack[0]->offset == wanted.offset && site->stack[0]->module) {
            samples += site->samples;
            if (flags)
                *flags = site->flags;
        }
    }
    ct_snapshot_free(snapshot);
    return samples;
}

static void *add_many_sites(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    for (int i = 0; i < 10000; i++) {
        uint64_t offset = next_random(&state) % 1000;
        add_sample((struct site){ 0, offset, offset % 50 ? SHALLOW : DEEP }, 1 + offset);
    }
    return NULL;
}

static struct ct_site_sums figures_after_threads(size_t size, size_t count)
{
    pthread_t threads[count];
    create(size);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_many_sites, (void *)i), 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return all_figures();
}

TEST(a_full_table_has_the_figures_of_one_with_room)
{
    struct ct_site_sums whole = figures_after_threads(4 << 20, 1);
    assert_int_equal(ct_sites_count(&profile).dropped, 0);
    struct ct_site_sums kept = figures_after_threads(CT_SMALLEST_PROFILE, 1);
    assert_true(ct_sites_count(&profile).dropped > 5000);
    assert_int_equal(kept.samples, 10000);
    assert_int_equal(figures_that_differ(&kept, &whole), 0);
}

static double wasted_ns(const struct ct_site_sums *figures)
{
    double sum = 0;
    for (enum ct_finding_kind kind = 0; kind < CT_WASTES; kind++)
        sum += figures->sums[ct_waste_sums(kind) + CT_WASTED_TIME];
    return sum;
}

TEST(threads_that_evict_lose_no_figure)
{
    struct ct_site_sums whole = figures_after_threads(4 << 20, 4);
    struct ct_site_sums kept = figures_after_threads(CT_SMALLEST_PROFILE, 4);
    assert_int_equal(kept.samples, 40000);
    assert_memory_equal(kept.sums, whole.sums, CT_SUM_WASTE * sizeof *kept.sums);
    assert_memory_equal(kept.call_sizes, whole.call_sizes, sizeof kept.call_sizes);
    /* A thread that is overtaken by its site's eviction may lose that one sample's waste. */
    assert_between(wasted_ns(&kept) / wasted_ns(&whole), 0.99, 1);
}

static void fill_table(void)
{
    for (uint64_t i = 0; i < profile.sites.classes[CT_ORDINARY_SLOT].count; i++)
        add_sample((struct site){ 0, i, SHALLOW }, CHEAP_NS);
}

static void age_claims(uint64_t seconds)
{
    for (size_t slot = 0; slot < ct_slots_capacity(&profile.sites); slot++) {
        ct_word *id = &ct_slot_at(&profile.sites, slot)->id;
        if (CT_LOAD(*id) && CT_LOAD(*id) % 2 == 0)
            CT_ADD(*id, 0 - seconds * CT_NS_PER_SECOND);
    }
}

/* Enough newcomers for every slot to be a candidate. */
static void churn(uint64_t first_offset)
{
    for (uint64_t i = 0; i < 200; i++)
        add_sample((struct site){ 0, first_offset + i, SHALLOW }, CHEAP_NS);
}

TEST(a_dead_writers_slot_comes_back_and_a_slow_ones_does_not)
{
    create(CT_SMALLEST_PROFILE);
    fill_table();
    struct ct_site_counts full = ct_sites_count(&profile);
    struct ct_slot_claim claim = ct_slots_claim(&profile.sites, CT_ORDINARY_SLOT, 1);
    age_claims(5);
    churn(1000);
    assert_int_equal(ct_sites_count(&profile).sites, full.sites - 1);
    age_claims(6);
    churn(2000);
    assert_int_equal(ct_sites_count(&profile).sites, full.sites);
    assert_int_equal(ct_slots_publish(&profile.sites, claim, 1), CT_NO_SLOT);
    assert_int_equal(all_figures().samples, full.samples + 400);
}

/* After the writer died, others go on. It may cost the one figure that it was moving. */
static void check_after_death(const struct ct_site_sums *least, const struct ct_site_sums *most)
{
    age_claims(11);
    churn(1000);
    struct ct_site_sums left = all_figures();
    assert_int_equal(ct_sites_count(&profile).sites, profile.sites.classes[CT_ORDINARY_SLOT].count);
    size_t lost = left.samples < least->samples;
    for (size_t i = 0; i < CT_SUM_COUNT; i++) {
        assert_true(left.sums[i] <= most->sums[i]);
        lost += left.sums[i] < least->sums[i];
    }
    for (size_t i = 0; i < COMPTRACE_SIZE_BUCKETS; i++)
        lost += left.call_sizes[i] < least->call_sizes[i];
    assert_in_range(lost, 0, 1);
}

/* A kill leaves the mapping as it is between two instructions, so each such state is tried. */
TEST(a_writer_may_be_killed_at_any_instruction)
{
    static _Alignas(64) char seen[CT_SMALLEST_PROFILE];
    const struct site newcomer = { 0, 999, SHALLOW };
    struct ct_site_sums bounds[2];
    for (size_t with_newcomer = 0; with_newcomer < COUNT(bounds); with_newcomer++) {
        create(CT_SMALLEST_PROFILE);
        fill_table();
        if (with_newcomer)
            add_sample(newcomer, CHEAP_NS);
        churn(1000);
        bounds[with_newcomer] = all_figures();
    }
    create(CT_SMALLEST_PROFILE);
    fill_table();
    pid_t writer = fork();
    if (writer == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0 || raise(SIGSTOP) != 0)
            _exit(1);
        add_sample(newcomer, CHEAP_NS);
        _exit(0);
    }
    int status, states = 0;
    while (waitpid(writer, &status, 0) == writer && WIFSTOPPED(status)) {
        if (memcmp(seen, (const char *)profile.header, sizeof seen) != 0) {
            memcpy(seen, profile.header, sizeof seen);
            check_after_death(&bounds[0], &bounds[1]);
            memcpy(profile.header, seen, sizeof seen);
            states++;
        }
        assert_int_equal(ptrace(PTRACE_SINGLESTEP, writer, NULL, NULL), 0);
    }
    if (!states)
        skip(); /* an emulator has no ptrace */
    assert_int_equal(status, 0);
    assert_true(states > 50);
}

/* Half of the time is one site's. The rest goes to sites and modules that are never seen again. */
static void check_costliest_survives(size_t size, uint16_t depth, uint64_t newcomers_between)
{
    const struct site costliest = { 0, 0, depth };
    create(size);
    uint64_t samples = 0, next = 1, capacity = ct_slots_capacity(&profile.sites);
    for (; next < 3 * capacity; next++) /* it comes when the table is long full */
        add_sample((struct site){ (unsigned)next, next, depth }, CHEAP_NS);
    for (; next < 20 * capacity + 3 * newcomers_between; samples++) {
        add_sample(costliest, newcomers_between * CHEAP_NS);
        for (uint64_t i = 0; i < newcomers_between; i++, next++)
            add_sample((struct site){ (unsigned)next, next, depth }, CHEAP_NS);
    }
    assert_int_equal(samples_named(costliest, NULL), samples);
}

TEST(the_costliest_site_survives_any_churn)
{
    static const uint64_t gaps[] = { 2, 30, 2000 };
    for (size_t i = 0; i < COUNT(gaps); i++) {
        check_costliest_survives(CT_SMALLEST_PROFILE, SHALLOW, gaps[i]);
        check_costliest_survives(CT_SMALLEST_PROFILE, DEEP, gaps[i]);
        check_costliest_survives(1 << 20, SHALLOW, gaps[i]);
        check_costliest_survives(1 << 20, DEEP, gaps[i]);
    }
}

TEST(a_site_that_no_longer_runs_makes_room_and_is_marked_if_it_returns)
{
    const struct site old = { 0, 5000, SHALLOW };
    uint32_t flags = 0;
    create(CT_SMALLEST_PROFILE);
    add_sample(old, 10 * (uint64_t)CHEAP_NS);
    assert_int_equal(samples_named(old, &flags), 1);
    assert_false(flags & COMPTRACE_INCOMPLETE);
    uint64_t newcomers = 0;
    for (; newcomers < 5000 && samples_named(old, NULL); newcomers++)
        add_sample((struct site){ 0, newcomers, SHALLOW }, CHEAP_NS);
    assert_in_range(newcomers, 300, 1000);
    add_sample(old, CHEAP_NS);
    assert_int_equal(samples_named(old, &flags), 1);
    assert_true(flags & COMPTRACE_INCOMPLETE);
}

TEST(a_site_never_shows_the_module_that_took_its_modules_place)
{
    uint64_t seed = 1;
    create(CT_SMALLEST_PROFILE);
    for (uint64_t samples = 1; samples <= 300; samples++) {
        add_sample((struct site){ (unsigned)(next_random(&seed) % 60), 0, SHALLOW }, CHEAP_NS);
        comptrace_snapshot *snapshot = ct_profile_extract(&profile);
        uint64_t shown = 0;
        for (size_t i = 0; i < snapshot->sites.count; i++) {
            const struct comptrace_site *site = snapshot->sites.items[i];
            shown += site->samples;
            assert_int_equal(site->depth, site->flags & COMPTRACE_OVERFLOW ? 0 : SHALLOW);
            if (site->depth)
                assert_int_equal(strtol(site->stack[0]->module->path + 1, NULL, 10), site->level);
        }
        assert_int_equal(shown, samples);
        ct_snapshot_free(snapshot);
    }
    assert_true(CT_LOAD(profile.header->modules.evictions) > 50);
}

TEST(a_reset_frees_the_modules)
{
    create(CT_SMALLEST_PROFILE);
    unsigned room = (unsigned)profile.modules.classes[CT_ORDINARY_SLOT].count;
    for (unsigned first = 0; first < 3 * room; first += room) {
        for (unsigned module = first; module < first + room; module++)
            add_sample((struct site){ module, 0, SHALLOW }, 1000000 / (first + 1));
        for (unsigned module = first; module < first + room; module++)
            assert_int_equal(samples_named((struct site){ module, 0, SHALLOW }, NULL), 1);
        assert_int_equal(CT_LOAD(profile.header->modules.evictions), 0);
        ct_profile_reset(&profile);
    }
}

TEST(a_writer_from_before_a_reset_keeps_its_slot_to_itself)
{
    create(CT_SMALLEST_PROFILE);
    struct ct_slot_claim slow = ct_slots_claim(&profile.sites, CT_ORDINARY_SLOT, 1);
    ct_profile_reset(&profile);
    assert_int_not_equal(ct_slots_claim(&profile.sites, CT_ORDINARY_SLOT, 3).number, slow.number);
    assert_int_equal(ct_slots_publish(&profile.sites, slow, 1), CT_NO_SLOT);
    assert_int_equal(ct_slot_id(&profile.sites, slow.number), 0);
}

/* Words that look right get further than noise: small numbers, and copies of other words. */
TEST(any_words_in_full_tables_crash_nobody_and_a_reset_heals_them)
{
    uint64_t seed = 5;
    create(CT_SMALLEST_PROFILE);
    for (int round = 0; round < 100; round++) {
        uint64_t *words = (uint64_t *)profile.header, count = profile.size / sizeof *words;
        for (int i = 0; i < 300; i++) {
            uint64_t random = next_random(&seed);
            const uint64_t values[] = { random, random % 100, UINT64_MAX, words[random % count] };
            words[next_random(&seed) % (i % 2 ? count : CT_HEADER_SIZE / 8)] = values[random >> 62];
            add_sample((struct site){ (unsigned)(random % 50), random % 3, i % 9 ? SHALLOW : DEEP },
                       random % 1000);
        }
        comptrace_snapshot *snapshot = ct_profile_extract(&profile);
        assert_non_null(snapshot);
        ct_snapshot_free(snapshot);

        const struct site fresh = { 100, 1, SHALLOW };
        ct_profile_reset(&profile);
        add_sample(fresh, CHEAP_NS);
        assert_int_equal(samples_named(fresh, NULL), 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_table_has_the_figures_of_one_with_room),
        cmocka_unit_test(threads_that_evict_lose_no_figure),
        cmocka_unit_test(a_dead_writers_slot_comes_back_and_a_slow_ones_does_not),
        cmocka_unit_test(a_writer_may_be_killed_at_any_instruction),
        cmocka_unit_test(the_costliest_site_survives_any_churn),
        cmocka_unit_test(a_site_that_no_longer_runs_makes_room_and_is_marked_if_it_returns),
        cmocka_unit_test(a_site_never_shows_the_module_that_took_its_modules_place),
        cmocka_unit_test(a_reset_frees_the_modules),
        cmocka_unit_test(a_writer_from_before_a_reset_keeps_its_slot_to_itself),
        cmocka_unit_test(any_words_in_full_tables_crash_nobody_and_a_reset_heals_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
