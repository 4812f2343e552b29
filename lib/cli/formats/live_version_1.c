#include "cli/formats/live_version_1.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "cli/model/copy_sites.h"
#include "cli/support/memory.h"
#include "profile/live.h"
#include "profile/profile.h"
#include "snapshot/extract.h"

enum { CODECS = 32, CELLS = CODECS * CT_DIRECTIONS, ALL_CODECS = 0x1ff, COST_PERIOD = 4000000 };
enum { INDEX_WORDS_PER_SITE = 2, KEY_WORDS_PER_SITE = 32, WORDS_PER_MODULE = 8 };
enum { GENERATION_SHIFT = 48, SUM_SLOTS = 48, KNOWN_NOTES = 0x1f };

/* The sums, in their stored order: runs that are still together in enum ct_sum. */
static const struct {
    enum ct_sum first;
    size_t count;
} sum_runs[] = {
    { CT_SUM_CALLS, 4 }, { CT_SUM_VARIANCE, 4 }, { CT_SUM_ERRORS, 13 }, { CT_SUM_WASTE, 24 }
};

static const enum ct_unwinder unwinders[] = { CT_NO_UNWINDER, CT_LIBUNWIND, CT_LIBGCC,
                                              CT_HOST_UNWINDER };

struct site_slot {
    ct_word id;    /* the hash of the key */
    ct_word place; /* from the top: 16 bits of generation, 16 of the key's words, 32 of its first */
    ct_word samples, signatures;
    ct_word sums[SUM_SLOTS], call_sizes[COMPTRACE_SIZE_BUCKETS];
};

/* A key is this, the program, the labels and the frames, each padded to a word. */
struct site_head {
    uint8_t codec, direction, window_log, unwinder;
    int32_t level;
    uint8_t flags, program_size;
    uint16_t workers, labels_size, depth;
};

/* A module's record is this, its directory, path and build ID, each padded to a word. */
struct module_sizes {
    uint16_t directory, path, build_id, reserved;
};

_Static_assert(sizeof(struct site_slot) == 672 && sizeof(struct site_head) == 16, "version 1");

struct layout {
    ct_word *allocation; /* from the top: 16 bits of generation, 21 of sites, 27 of key words */
    struct ct_ring_slot *ring;
    struct ct_totals *totals; /* CELLS for each stripe */
    struct site_slot *overflow, *sites;
    ct_word *modules, *module_words, *key_words;
    size_t ring_count, stripe_count, module_count, site_count;
};

/* Of a size that is at least `least`, the largest power of two within it and `most`. */
static size_t scaled_count(size_t size, size_t least, size_t most)
{
    return (size_t)1 << (63 - __builtin_clzll(CT_MIN(CT_MAX(size, least), most)));
}

static struct layout layout_of(const struct ct_profile *file)
{
    char *start = (char *)file->header;
    struct layout parts = { .allocation = (ct_word *)file->header->reserved_for_samples,
                            .ring = (struct ct_ring_slot *)(start + CT_HEADER_SIZE),
                            .ring_count = scaled_count(file->size >> 11, 64, 65536),
                            .stripe_count = scaled_count(file->size >> 17, 2, 64),
                            .module_count = scaled_count(file->size >> 12, 128, 32768) };
    parts.totals = (struct ct_totals *)(parts.ring + parts.ring_count);
    parts.overflow = (struct site_slot *)(parts.totals + CELLS * parts.stripe_count);
    parts.modules = (ct_word *)(parts.overflow + CELLS);
    parts.module_words = parts.modules + parts.module_count;
    parts.sites = (struct site_slot *)(parts.module_words + WORDS_PER_MODULE * parts.module_count);
    parts.site_count =
        (size_t)(start + file->size - (char *)parts.sites) /
        (sizeof *parts.sites + (INDEX_WORDS_PER_SITE + KEY_WORDS_PER_SITE) * sizeof(ct_word));
    parts.key_words =
        (ct_word *)(parts.sites + parts.site_count) + INDEX_WORDS_PER_SITE * parts.site_count;
    return parts;
}

static size_t sites_used(const struct layout *parts)
{
    size_t used = CT_LOAD(*parts->allocation) >> 27 & ((1 << 21) - 1);
    return CT_MIN(used, parts->site_count);
}

void ct_version_1_find_ring(struct ct_profile *file)
{
    struct layout parts = layout_of(file);
    file->ring = parts.ring;
    file->ring_count = parts.ring_count;
}

struct ct_profile ct_version_1_copy_totals(const struct ct_profile *file)
{
    uint64_t options[CT_SHARED_OPTIONS] = { 0 };
    ct_profile_options(file, options, CT_VERSION_1_OPTIONS);
    if (options[CT_CODECS] >= ALL_CODECS)
        options[CT_CODECS] = ct_options[CT_CODECS].initial;
    ct_options_resolve(options);
    if (options[CT_PERIOD] == CT_AUTOMATIC_PERIOD)
        options[CT_PERIOD] = COST_PERIOD;
    struct ct_profile copy;
    if (ct_profile_create(&copy, CT_SMALLEST_PROFILE, options, CT_SHARED_OPTIONS))
        ct_out_of_memory();
    CT_STORE(copy.header->start_unix_ns, ct_round_start_time(CT_LOAD(file->header->start_unix_ns)));
    ct_words_load(copy.header->codecs, (const ct_word *)file->header->codecs,
                  CODECS * sizeof *copy.header->codecs);
    for (size_t codec = 0; codec < CODECS; codec++)
        copy.header->codecs[codec].notes &= KNOWN_NOTES;

    struct layout parts = layout_of(file);
    for (size_t i = 0; i < CELLS * parts.stripe_count; i++) {
        struct ct_totals *sum = &copy.stripes->totals[i % CELLS / CT_DIRECTIONS][i % CT_DIRECTIONS];
        CT_ADD(sum->calls, CT_LOAD(parts.totals[i].calls));
        CT_ADD(sum->errors, CT_LOAD(parts.totals[i].errors));
        CT_ADD(sum->uncompressed_bytes, CT_LOAD(parts.totals[i].uncompressed_bytes));
        CT_ADD(sum->compressed_bytes, CT_LOAD(parts.totals[i].compressed_bytes));
    }
    return copy;
}

struct ct_site_counts ct_version_1_count_sites(const struct ct_profile *file)
{
    struct layout parts = layout_of(file);
    struct ct_site_counts counts = { 0 };
    for (size_t i = 0; i < CELLS; i++)
        counts.dropped += CT_LOAD(parts.overflow[i].samples);
    counts.samples = counts.dropped;
    for (size_t i = 0, used = sites_used(&parts); i < used; i++) {
        uint64_t samples = CT_LOAD(parts.sites[i].samples);
        counts.samples += samples;
        counts.sites += samples > 0;
    }
    return counts;
}

size_t ct_version_1_site_capacity(const struct ct_profile *file)
{
    return layout_of(file).site_count;
}

/* ---- Sites ---- */

struct reader {
    const struct ct_profile *file;
    struct layout parts;
    comptrace_snapshot *snapshot;
    struct ct_site_copy copy;
    const struct comptrace_module *modules[]; /* by number, once they have been read */
};

static bool read_module(const struct layout *parts, unsigned number, struct ct_module_copy *module)
{
    uint64_t entry = atomic_load_explicit(&parts->modules[number], memory_order_acquire);
    size_t first = (uint32_t)entry, word_count = WORDS_PER_MODULE * parts->module_count;
    if (!entry || first >= word_count)
        return false;
    struct module_sizes sizes;
    const ct_word *words = ct_words_load(&sizes, &parts->module_words[first], sizeof sizes);
    size_t body =
        ct_words_for(sizes.directory) + ct_words_for(sizes.path) + ct_words_for(sizes.build_id);
    if (first + 1 + body > word_count || sizes.directory + sizes.path >= PATH_MAX ||
        sizes.build_id > CT_BUILD_ID_LIMIT)
        return false;

    words = ct_words_load(module->path, words, sizes.directory);
    words = ct_words_load(module->path + sizes.directory, words, sizes.path);
    ct_words_load(module->build_id, words, sizes.build_id);
    module->path[sizes.directory + sizes.path] = '\0';
    module->build_id_size = sizes.build_id;
    uint64_t hash = ct_hash(module->path, sizes.directory, 0);
    hash = ct_hash(module->path + sizes.directory, sizes.path, hash);
    return (ct_hash(module->build_id, sizes.build_id, hash) >> 32 | 1) == entry >> 32;
}

/* NULL if there is no such module, or it is damaged. */
static const struct comptrace_module *find_module(struct reader *reader, unsigned number)
{
    struct ct_module_copy module = { 0 };
    if (number >= reader->parts.module_count)
        return NULL;
    if (!reader->modules[number] && read_module(&reader->parts, number, &module))
        reader->modules[number] = ct_extract_module(reader->snapshot, &module);
    return reader->modules[number];
}

/* False for a NaN too. */
static bool are_amounts(const double *values, size_t count)
{
    while (count && values[count - 1] >= 0 && values[count - 1] < 1e60)
        count--;
    return !count;
}

static enum ct_site_state read_figures(const struct site_slot *slot, struct ct_site_sums *figures)
{
    *figures = (struct ct_site_sums){ .samples = CT_LOAD(slot->samples),
                                      .signatures = (ct_signatures)CT_LOAD(slot->signatures) };
    if (!figures->samples)
        return CT_SITE_EMPTY;
    const ct_word *words = slot->sums;
    for (size_t i = 0; i < CT_COUNT(sum_runs); i++)
        words = ct_words_load(&figures->sums[sum_runs[i].first], words,
                              sum_runs[i].count * sizeof(double));
    ct_words_load(figures->call_sizes, slot->call_sizes, sizeof figures->call_sizes);
    bool intact = figures->samples >> 48 == 0 && are_amounts(figures->sums, CT_SUM_COUNT) &&
                  are_amounts(figures->call_sizes, COMPTRACE_SIZE_BUCKETS);
    return intact ? CT_SITE_INTACT : CT_SITE_DAMAGED;
}

static bool read_key(const struct layout *parts, uint64_t place, struct ct_site_copy *copy)
{
    struct site_head head;
    size_t first = (uint32_t)place, count = (uint16_t)(place >> 32);
    if (count < ct_words_for(sizeof head) || first + count > KEY_WORDS_PER_SITE * parts->site_count)
        return false;
    const ct_word *words = ct_words_load(&head, &parts->key_words[first], sizeof head);
    if (count != ct_words_for(sizeof head) + ct_words_for(head.program_size) +
                     ct_words_for(head.labels_size) + head.depth ||
        head.program_size > CT_PROGRAM_SIZE || head.labels_size > COMPTRACE_LABEL_BYTES ||
        head.depth > CT_STACK_LIMIT || head.codec >= CODECS || head.direction >= CT_DIRECTIONS ||
        head.unwinder >= CT_COUNT(unwinders))
        return false;

    copy->head = (struct ct_site_head){ .codec = head.codec,
                                        .direction = head.direction,
                                        .window_log = head.window_log,
                                        .unwinder = (uint8_t)unwinders[head.unwinder],
                                        .level = head.level,
                                        .flags = head.flags,
                                        .workers = head.workers,
                                        .labels_size = head.labels_size,
                                        .depth = head.depth };
    uint64_t hash = ct_hash(&head, sizeof head, 0);
    const struct {
        void *bytes;
        size_t room, size;
    } rest[] = { { copy->program, sizeof copy->program, head.program_size },
                 { copy->labels, sizeof copy->labels, head.labels_size },
                 { copy->frames, sizeof copy->frames, head.depth * sizeof *copy->frames } };
    for (size_t i = 0; i < CT_COUNT(rest); i++) {
        words = ct_words_load(memset(rest[i].bytes, 0, rest[i].room), words, rest[i].size);
        hash = ct_hash(rest[i].bytes, rest[i].size, hash);
    }
    return (hash | 1) == copy->id;
}

static enum ct_site_state read_site(const struct layout *parts, size_t number,
                                    struct ct_site_copy *copy)
{
    const struct site_slot *slot = &parts->sites[number];
    uint64_t place = atomic_load_explicit(&slot->place, memory_order_acquire);
    copy->id = atomic_load_explicit(&slot->id, memory_order_acquire);
    enum ct_site_state state = copy->id ? read_figures(slot, &copy->figures) : CT_SITE_EMPTY;
    if (state == CT_SITE_INTACT && !read_key(parts, place, copy))
        state = CT_SITE_DAMAGED;
    /* Checked last: it may be left from before a reset, or have been reused while we read. */
    return (place ^ CT_LOAD(*parts->allocation)) >> GENERATION_SHIFT ? CT_SITE_EMPTY : state;
}

static enum ct_site_state read_overflow(const struct layout *parts, size_t cell,
                                        struct ct_site_copy *copy)
{
    enum ct_site_state state = read_figures(&parts->overflow[cell], &copy->figures);
    copy->head = (struct ct_site_head){ .codec = (uint8_t)(cell / CT_DIRECTIONS),
                                        .direction = (uint8_t)(cell % CT_DIRECTIONS) };
    ct_site_copy_to_overflow(copy);
    return state;
}

static void add_site(struct reader *reader, enum ct_site_state state)
{
    const struct ct_site_copy *copy = &reader->copy;
    char codec[CT_CODEC_NAME_SIZE];
    if (state != CT_SITE_INTACT || !ct_profile_codec_name(reader->file, copy->head.codec, codec)) {
        reader->snapshot->damaged_sites += state != CT_SITE_EMPTY;
        return;
    }
    const struct comptrace_frame *stack[CT_STACK_LIMIT];
    for (size_t i = 0; i < copy->head.depth; i++) {
        struct ct_frame frame = { .public.offset = ct_frame_offset(copy->frames[i]) };
        frame.public.module = find_module(reader, ct_frame_module(copy->frames[i]));
        stack[i] = ct_check_alloc((void *)ct_snapshot_frame(reader->snapshot, &frame));
    }
    struct comptrace_label labels[COMPTRACE_LABEL_BYTES / 2];
    struct ct_site site = { .lacks_sampled_sums = true };
    ct_site_from_copy(&site, copy, codec, labels, stack);
    ct_site_use_elapsed_time(&site);
    ct_check_alloc(ct_snapshot_add_site(reader->snapshot, &site, CT_ADD_SUMS));
    if (copy->head.flags & COMPTRACE_OVERFLOW)
        reader->snapshot->dropped_samples += copy->figures.samples;
}

static comptrace_snapshot *read_sites(const struct ct_profile *file)
{
    struct layout parts = layout_of(file);
    comptrace_snapshot *sites = ct_check_alloc(ct_snapshot_new());
    struct reader *reader =
        ct_alloc(&sites->arena, sizeof *reader + parts.module_count * sizeof(void *));
    reader->file = file;
    reader->parts = parts;
    reader->snapshot = sites;
    for (size_t i = 0, used = sites_used(&parts); i < used; i++)
        add_site(reader, read_site(&parts, i, &reader->copy));
    for (size_t cell = 0; cell < CELLS; cell++)
        add_site(reader, read_overflow(&parts, cell, &reader->copy));
    return sites;
}

comptrace_snapshot *ct_version_1_extract(const struct ct_profile *file)
{
    /* Sites before totals, the reverse of a writer's order: no site runs ahead of them. */
    comptrace_snapshot *sites = read_sites(file);
    struct ct_profile totals = ct_version_1_copy_totals(file);
    comptrace_snapshot *snapshot = ct_check_alloc(ct_profile_extract(&totals));
    ct_profile_close(&totals);
    ct_copy_sites(snapshot, sites, NULL, CT_ADD_SUMS, NULL);
    snapshot->dropped_samples = sites->dropped_samples;
    snapshot->damaged_sites = sites->damaged_sites;
    ct_snapshot_free(sites);
    return ct_check_alloc(ct_snapshot_finish(snapshot) ? snapshot : NULL);
}

/* ---- Control ---- */

void ct_version_1_set_option(struct ct_profile *file, enum ct_option option, uint64_t value)
{
    ct_profile_set_option(file, option, option == CT_CODECS ? value & ALL_CODECS : value);
}

static void clear_words(void *start, const void *end)
{
    for (ct_word *word = start; word < (const ct_word *)end; word++)
        CT_STORE(*word, 0);
}

void ct_version_1_reset(struct ct_profile *file)
{
    struct layout parts = layout_of(file);
    /* A new generation makes every entry of the index count as free. */
    uint64_t generation = (CT_LOAD(*parts.allocation) >> GENERATION_SHIFT) + 1;
    atomic_store(parts.allocation, generation << GENERATION_SHIFT);
    clear_words(parts.overflow, parts.overflow + CELLS);
    clear_words(parts.totals, parts.totals + CELLS * parts.stripe_count);
    CT_STORE(file->header->warmup_calls, 0);
    CT_STORE(file->header->start_unix_ns, ct_round_start_time(ct_unix_ns()));
    atomic_fetch_add_explicit(&file->header->epoch, 1, memory_order_release);
}
