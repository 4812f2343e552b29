#include "profile/totals.h"

struct ct_stripe *ct_profile_pick_stripe(struct ct_profile *profile)
{
    return &profile->stripes[CT_ADD(profile->header->threads_seen, 1) % profile->stripe_count];
}

struct ct_totals *ct_profile_cpu_totals(const struct ct_profile *profile, unsigned codec,
                                        enum comptrace_direction direction)
{
    if (!profile->cpu_table || !profile->header->has_cpu_table || ct_codec_is_custom(codec))
        return NULL;
    unsigned place = codec < CT_FIRST_CUSTOM_CODEC ? codec : codec - CT_CUSTOM_CODECS;
    return &profile->cpu_table->lines[place / CT_CODECS_IN_LINE][0]
                .totals[place % CT_CODECS_IN_LINE][direction];
}

static const struct ct_totals *used_cpu_totals(const struct ct_profile *profile, unsigned codec,
                                               enum comptrace_direction direction)
{
    return CT_LOAD(profile->header->codecs_in_cpu_table) >> codec & 1
               ? ct_profile_cpu_totals(profile, codec, direction)
               : NULL;
}

static struct comptrace_total sum_of(const struct ct_totals *first, size_t count, size_t distance)
{
    struct comptrace_total sum = { 0 };
    for (size_t i = 0; i < count; i++) {
        const struct ct_totals *totals = (const void *)((const char *)first + i * distance);
        sum.calls += CT_LOAD(totals->calls);
        sum.errors += CT_LOAD(totals->errors);
        sum.uncompressed_bytes += CT_LOAD(totals->uncompressed_bytes);
        sum.compressed_bytes += CT_LOAD(totals->compressed_bytes);
    }
    return sum;
}

static struct comptrace_total sum_of_cpus(const struct ct_totals *first)
{
    return sum_of(first, CT_CPU_LIMIT, sizeof(struct ct_cpu_line));
}

static uint64_t growth(uint64_t before, uint64_t now)
{
    return now > before ? now - before : 0;
}

struct comptrace_total ct_profile_total(const struct ct_profile *profile, unsigned codec,
                                        enum comptrace_direction direction)
{
    struct comptrace_total sum = sum_of(&profile->stripes->totals[codec][direction],
                                        profile->stripe_count, sizeof *profile->stripes);
    const struct ct_totals *first = used_cpu_totals(profile, codec, direction);
    sum.direction = direction;
    if (first) {
        struct comptrace_total now = sum_of_cpus(first);
        const struct ct_totals *before = &profile->cpu_table->at_reset.totals[codec][direction];
        sum.calls += growth(CT_LOAD(before->calls), now.calls);
        sum.uncompressed_bytes +=
            growth(CT_LOAD(before->uncompressed_bytes), now.uncompressed_bytes);
        sum.compressed_bytes += growth(CT_LOAD(before->compressed_bytes), now.compressed_bytes);
    }
    return sum;
}

/* Writing zeros over zeros would make untouched pages resident. */
static void set(ct_word *word, uint64_t value)
{
    if (CT_LOAD(*word) != value)
        CT_STORE(*word, value);
}

static void set_all(struct ct_totals *totals, struct comptrace_total values)
{
    set(&totals->calls, values.calls);
    set(&totals->errors, values.errors);
    set(&totals->uncompressed_bytes, values.uncompressed_bytes);
    set(&totals->compressed_bytes, values.compressed_bytes);
}

void ct_totals_clear(struct ct_profile *profile)
{
    for (unsigned cell = 0; cell < CT_CODEC_LIMIT * CT_DIRECTIONS; cell++) {
        unsigned codec = cell / CT_DIRECTIONS, direction = cell % CT_DIRECTIONS;
        for (size_t stripe = 0; stripe < profile->stripe_count; stripe++)
            set_all(&profile->stripes[stripe].totals[codec][direction],
                    (struct comptrace_total){ 0 });
        /* A plain add on another CPU could undo a store of 0. */
        const struct ct_totals *first = used_cpu_totals(profile, codec, direction);
        if (first)
            set_all(&profile->cpu_table->at_reset.totals[codec][direction], sum_of_cpus(first));
    }
}
