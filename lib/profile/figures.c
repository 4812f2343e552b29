#include "profile/figures.h"

#include <string.h>

#include "base/maths.h"
#include "sampler/sampler.h"

enum { RETRY_LIMIT = 1000 };

/* Anything larger is damage. */
#define LARGEST_SUM 1e60
#define MOST_SAMPLES (UINT64_C(1) << 48)

static void add_double(ct_word *sum, double amount)
{
    if (amount == 0)
        return;
    uint64_t old = CT_LOAD(*sum);
    for (int attempt = 0; attempt < RETRY_LIMIT; attempt++)
        if (atomic_compare_exchange_strong_explicit(sum, &old,
                                                    ct_double_bits(ct_bits_double(old) + amount),
                                                    memory_order_relaxed, memory_order_relaxed))
            return;
}

static size_t size_bucket(uint64_t size)
{
    size_t width = size ? 64 - (size_t)__builtin_clzll(size) : 0;
    return CT_MIN(width, COMPTRACE_SIZE_BUCKETS - 1);
}

static CT_HOT void add_quantities(struct ct_stored_figures *stored,
                                  const struct ct_figures *figures, bool is_call, double weight)
{
    const double quantities[CT_ESTIMATES] = {
        [CT_SUM_CALLS] = is_call,
        [CT_SUM_UNCOMPRESSED] = (double)figures->uncompressed,
        [CT_SUM_COMPRESSED] = (double)figures->compressed,
        [CT_SUM_TIME] = (double)figures->time.elapsed_ns,
        [CT_SUM_CPU] = (double)figures->time.cpu_ns,
    };
    for (size_t i = 0; i < CT_ESTIMATES; i++) {
        double y = quantities[i];
        add_double(&stored->sums[i], y * weight);
        /* y^2 (1 - p) / p^2, with weight = 1 / p. */
        add_double(&stored->sums[CT_SUM_VARIANCE + i], y * y * weight * (weight - 1));
        add_double(&stored->sums[CT_SUM_SAMPLED + i], y);
    }
    if (figures->failed) {
        add_double(&stored->sums[CT_SUM_ERRORS], weight);
        add_double(&stored->sums[CT_SUM_FAILED_TIME], quantities[CT_SUM_TIME] * weight);
    }
    double above = (double)figures->ratio_uncompressed, below = (double)figures->ratio_compressed;
    add_double(&stored->sums[CT_SUM_RATIO_UNCOMPRESSED], above * weight);
    add_double(&stored->sums[CT_SUM_RATIO_COMPRESSED], below * weight);
    const double products[CT_RATIO_VARIANCES] = { above * above, below * below, above * below };
    for (size_t i = 0; i < CT_RATIO_VARIANCES && weight > 1; i++)
        add_double(&stored->sums[CT_SUM_RATIO_VARIANCE + i], products[i] * weight * (weight - 1));
    if (figures->frame_size) {
        ct_word *pair = &stored->sums[figures->frame_ended ? CT_SUM_FRAMES : CT_SUM_OPEN_FRAMES];
        add_double(&pair[0], weight);
        add_double(&pair[1], ct_log((double)figures->frame_size) * weight);
    }
    if (is_call)
        add_double(&stored->call_sizes[size_bucket(figures->uncompressed)], weight);
    CT_ADD(stored->samples, 1);
}

/* Finds or takes the entry with this tag: a kind plus one. NULL if all have other kinds. */
static ct_word *waste_entry(struct ct_stored_figures *stored, uint64_t tag)
{
    uint64_t kinds = CT_LOAD(stored->waste_kinds);
    for (unsigned entry = 0, attempt = 0; entry < CT_WASTE_SLOTS && attempt < RETRY_LIMIT;
         attempt++) {
        uint64_t held = kinds >> 8 * entry & 0xff;
        if (held == tag || (!held && atomic_compare_exchange_strong(&stored->waste_kinds, &kinds,
                                                                    kinds | tag << 8 * entry)))
            return stored->waste[entry];
        entry += held != 0;
    }
    return NULL;
}

static CT_HOT void add_waste(struct ct_stored_figures *stored, const struct ct_sample_waste *waste,
                             double weight)
{
    add_double(&stored->sums[CT_SUM_JUDGED_TIME], (double)waste->judged_ns * weight);
    double most = 0;
    for (unsigned kinds = waste->kinds; kinds; kinds &= kinds - 1) {
        enum ct_finding_kind kind = (enum ct_finding_kind)__builtin_ctz(kinds);
        ct_word *sums = waste_entry(stored, kind + 1);
        if (!sums)
            continue;
        double time = (double)waste->wasted_ns[kind];
        uint64_t bytes = ct_finding_kinds[kind].counts_frames ? waste->frame_bytes : waste->bytes;
        most = CT_MAX(most, time);
        add_double(&sums[CT_WASTED_COUNT], weight);
        add_double(&sums[CT_WASTED_BYTES], (double)bytes * weight);
        add_double(&sums[CT_WASTED_TIME], time * weight);
        add_double(&sums[CT_WASTED_VARIANCE], time * time * weight * (weight - 1));
        if (kind == CT_FAILED_CALLS && waste->cannot_shrink)
            add_double(&stored->sums[CT_SUM_FAILED_UNSHRINKABLE_TIME], time * weight);
    }
    add_double(&stored->sums[CT_SUM_WASTED_TIME], most * weight);
    if (waste->signature & ~CT_LOAD(stored->signatures))
        atomic_fetch_or_explicit(&stored->signatures, waste->signature, memory_order_relaxed);
}

/* A lost update only leaves the period a little short. */
static void raise_period(struct ct_stored_figures *stored, uint64_t period)
{
    if (period > CT_LOAD(stored->longest_period) && period <= CT_LONGEST_PERIOD)
        CT_STORE(stored->longest_period, period);
}

CT_HOT void ct_figures_add(struct ct_stored_figures *stored,
                           const struct ct_weighted_sample *sample)
{
    raise_period(stored, sample->period);
    add_waste(stored, sample->waste, sample->weight);
    add_quantities(stored, sample->figures, sample->is_call, sample->weight);
}

static void move_doubles(ct_word *to, ct_word *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double amount = CT_LOAD(from[i]) ? ct_bits_double(atomic_exchange(&from[i], 0)) : 0;
        /* A damaged site must not spoil the one that it is added to. */
        if (to && amount > 0 && amount < LARGEST_SUM)
            add_double(&to[i], amount);
    }
}

void ct_figures_move(struct ct_stored_figures *to, struct ct_stored_figures *from)
{
    uint64_t kinds = CT_LOAD(from->waste_kinds);
    for (unsigned entry = 0; entry < CT_WASTE_SLOTS; entry++, kinds >>= 8)
        move_doubles(kinds & 0xff ? waste_entry(to, kinds & 0xff) : NULL, from->waste[entry],
                     CT_WASTE_SUMS);
    CT_STORE(from->waste_kinds, 0); /* only now: if we are killed, another moves the rest */
    raise_period(to, atomic_exchange(&from->longest_period, 0));
    move_doubles(to->sums, from->sums, CT_SUM_SLOTS);
    move_doubles(to->call_sizes, from->call_sizes, COMPTRACE_SIZE_BUCKETS);
    atomic_fetch_or(&to->signatures, atomic_exchange(&from->signatures, 0));
    uint64_t samples = atomic_exchange(&from->samples, 0);
    CT_ADD(to->samples, samples < MOST_SAMPLES ? samples : 0);
}

void ct_figures_clear(struct ct_stored_figures *stored)
{
    for (ct_word *word = (ct_word *)stored; word < (ct_word *)(stored + 1); word++)
        CT_STORE(*word, 0);
}

/* False for a NaN too. */
static bool load_doubles(double *values, const ct_word *words, size_t count)
{
    ct_words_load(values, words, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        if (!(values[i] >= 0 && values[i] < LARGEST_SUM))
            return false;
    return true;
}

enum ct_site_state ct_figures_read(const struct ct_stored_figures *stored,
                                   struct ct_site_sums *copy)
{
    copy->samples = CT_LOAD(stored->samples);
    if (!copy->samples)
        return CT_SITE_EMPTY;
    copy->signatures = (ct_signatures)CT_LOAD(stored->signatures);
    uint64_t period = CT_LOAD(stored->longest_period);
    copy->longest_period = CT_MIN(period, CT_LONGEST_PERIOD);
    memset(copy->sums, 0, sizeof copy->sums);
    bool intact = copy->samples < MOST_SAMPLES &&
                  load_doubles(copy->sums, stored->sums, CT_SUM_WASTE) &&
                  load_doubles(copy->call_sizes, stored->call_sizes, COMPTRACE_SIZE_BUCKETS);
    uint64_t kinds = CT_LOAD(stored->waste_kinds);
    for (unsigned entry = 0; entry < CT_WASTE_SLOTS; entry++, kinds >>= 8) {
        /* A later release may have written kinds that this one does not know. */
        unsigned kind = (unsigned)(kinds & 0xff) - 1;
        if (kind < CT_WASTES)
            intact &=
                load_doubles(&copy->sums[ct_waste_sums(kind)], stored->waste[entry], CT_WASTE_SUMS);
    }
    return intact ? CT_SITE_INTACT : CT_SITE_DAMAGED;
}
