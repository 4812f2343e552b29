#include "cli/engines/comparison/runs.h"

#include <string.h>

#include "base/text.h"
#include "cli/support/memory.h"
#include "snapshot/answer.h"
#include "snapshot/unsampled.h"

/* One run while it is being added. Its tables are in the profile's arena. */
struct run_builder {
    struct ct_runs *runs;
    struct ct_run *run;
    struct ct_arena *scratch;
    struct ct_table sums_by_subject, subjects_by_stream_group;
};

static struct ct_subject *subject_of(struct ct_runs *runs, enum ct_comparison_scope scope,
                                     const struct comptrace_site *site)
{
    const char *codec = scope <= CT_ALL_CODECS ? "all" : site->codec;
    runs->callers.arena = &runs->arena;
    const struct ct_subject subject = {
        .scope = scope,
        .direction = scope == CT_BOTH_DIRECTIONS ? COMPTRACE_COMPRESS : site->direction,
        .codec = ct_intern(&runs->arena, &runs->codecs, codec, strlen(codec))->key,
        .caller = scope == CT_ONE_SITE ? ct_caller_of(&runs->callers, site) : NULL
    };
    const uintptr_t key[] = { scope, subject.direction, (uintptr_t)subject.codec,
                              (uintptr_t)subject.caller };
    struct ct_entry *entry = ct_intern(&runs->arena, &runs->subjects, key, sizeof key);
    if (!entry->value) {
        entry->value = memcpy(ct_alloc(&runs->arena, sizeof subject), &subject, sizeof subject);
        if (scope == CT_ONE_SITE)
            ct_append(&runs->arena, &runs->sites, entry->value);
    }
    return entry->value;
}

static struct ct_run_sums *sums_of(struct run_builder *builder, enum ct_comparison_scope scope,
                                   const struct comptrace_site *site)
{
    struct ct_subject *subject = subject_of(builder->runs, scope, site);
    struct ct_entry *entry = ct_intern(builder->scratch, &builder->sums_by_subject,
                                       &(uintptr_t){ (uintptr_t)subject }, sizeof(uintptr_t));
    if (!entry->value) {
        struct ct_run_sums *sums = entry->value = ct_alloc(&builder->runs->arena, sizeof *sums);
        sums->subject = subject;
        ct_append(&builder->runs->arena, &builder->run->sums, sums);
    }
    return entry->value;
}

static void add_total(struct run_builder *builder, const struct comptrace_total *total)
{
    const struct comptrace_site site = { .codec = total->codec, .direction = total->direction };
    for (enum ct_comparison_scope scope = CT_BOTH_DIRECTIONS; scope <= CT_ONE_CODEC; scope++) {
        struct ct_run_sums *sums = sums_of(builder, scope, &site);
        sums->exact[CT_SUM_CALLS] += (double)total->calls;
        sums->exact[CT_SUM_UNCOMPRESSED] += (double)total->uncompressed_bytes;
        sums->exact[CT_SUM_COMPRESSED] += (double)total->compressed_bytes;
        sums->had_errors |= total->errors > 0;
    }
}

struct ct_subject *ct_row_subject(struct ct_subject *subject)
{
    for (; subject->joined; subject = subject->joined)
        if (subject->joined->joined)
            subject->joined = subject->joined->joined;
    return subject;
}

bool ct_join_subjects(struct ct_subject *one, struct ct_subject *other, enum ct_match match)
{
    one = ct_row_subject(one);
    other = ct_row_subject(other);
    if (one == other)
        return false;
    other->joined = one;
    one->match = CT_MAX(CT_MAX(one->match, other->match), match);
    one->shares_streams |= other->shares_streams;
    return true;
}

/* Links are sampled, so one that any run saw holds for them all. */
static void join_stream_group(struct run_builder *builder, struct ct_subject *subject,
                              uint64_t group)
{
    struct ct_entry *entry =
        ct_intern(builder->scratch, &builder->subjects_by_stream_group, &group, sizeof group);
    if (!entry->value)
        entry->value = subject;
    struct ct_subject *first = entry->value;
    if (first->codec_subject == subject->codec_subject &&
        ct_join_subjects(first, subject, CT_BY_NAME))
        ct_row_subject(subject)->shares_streams = true;
}

static void add_work(struct run_builder *builder, struct ct_subject *subject,
                     const struct comptrace_site *site)
{
    struct ct_work *work = &subject->work[builder->run->side];
    if (!work->is_present)
        subject->levels[builder->run->side] = site->level;
    subject->has_other_levels[builder->run->side] |=
        site->level != COMPTRACE_LEVEL_UNKNOWN &&
        site->level != subject->levels[builder->run->side];
    work->is_present = true;
    work->calls += site->calls.value;
    work->bytes += site->uncompressed_bytes.value;
    work->compressed_bytes += site->compressed_bytes.value;
    work->time_ns += site->cpu_ns.value;
    subject->is_overflow = site->flags & COMPTRACE_OVERFLOW;
    uint64_t address = ct_stack_address(site);
    ct_intern(&builder->runs->arena, &subject->addresses, &address, sizeof address);
}

/* Version 1 does not tell what was sampled, so the samples are taken as calls of the mean size. */
static void estimate_sampled_sums(struct ct_site *site)
{
    double *sums = site->figures.sums;
    double share = CT_MIN((double)site->figures.samples / CT_MAX(sums[CT_SUM_CALLS], 1), 1);
    for (enum ct_sum each = 0; each < CT_ESTIMATES; each++)
        sums[CT_SUM_SAMPLED + each] = sums[each] * (sums[CT_SUM_VARIANCE + each] > 0 ? share : 1);
}

static void add_site(struct run_builder *builder, struct ct_site site)
{
    builder->runs->has_scan |= site.partly_scanned;
    if (site.lacks_sampled_sums)
        estimate_sampled_sums(&site);
    struct ct_subject *subjects[CT_ONE_SITE + 1];
    for (enum ct_comparison_scope scope = CT_BOTH_DIRECTIONS; scope <= CT_ONE_SITE; scope++) {
        struct ct_run_sums *sums = sums_of(builder, scope, &site.public);
        ct_site_add(&sums->sampled, &site);
        sums->has_workers |= site.public.workers > 0;
        sums->has_overflow |= (site.public.flags & COMPTRACE_OVERFLOW) != 0;
        subjects[scope] = sums->subject;
    }
    add_work(builder, subjects[CT_ONE_SITE], &site.public);
    if (!(site.public.flags & COMPTRACE_WORKER))
        subjects[CT_ONE_SITE]->codec_subject = subjects[CT_ONE_CODEC];
    if (site.public.stream_group)
        join_stream_group(builder, subjects[CT_ONE_SITE], site.public.stream_group);
}

/* A profile has no allowance where it lacks the sampled sums, or has no site to hold one. */
static void allow_for_unsampled_calls(struct run_builder *builder,
                                      const struct comptrace_total *total)
{
    const struct comptrace_site site = { .codec = total->codec, .direction = total->direction };
    struct ct_site *codec = &sums_of(builder, CT_ONE_CODEC, &site)->sampled;
    if (codec->lacks_sampled_sums || !codec->figures.samples) {
        codec->lacks_sampled_sums = false;
        ct_unsampled_variance(total, codec, codec->unsampled_variance);
    }
}

static void add_savings(struct ct_runs *runs, enum ct_side side, const comptrace_snapshot *profile)
{
    struct ct_summary summary;
    struct ct_list findings =
        ct_summarise(&summary, profile) ? ct_find_answer(&summary).findings : (struct ct_list){ 0 };
    if (summary.arena.exhausted)
        ct_out_of_memory();
    for (size_t i = 0; i < findings.count; i++) {
        const struct ct_finding *finding = findings.items[i];
        runs->savings_ns[finding->kind - ct_finding_kinds][side] += finding->wasted_ns.value;
    }
    ct_arena_free(&summary.arena);
}

void ct_runs_add(struct ct_runs *runs, enum ct_side side, comptrace_snapshot *profile)
{
    struct run_builder builder = { .runs = runs,
                                   .run = ct_alloc(&runs->arena, sizeof *builder.run),
                                   .scratch = &profile->arena };
    builder.run->side = side;
    runs->has_scan |= ct_setting_value(&profile->options, CT_SCAN_OPTION) != NULL;
    runs->has_unseen |= ct_has_unseen(profile);
    add_savings(runs, side, profile);
    ct_append(&runs->arena, &runs->list, builder.run);
    runs->counts[side]++;
    for (size_t i = 0; i < profile->totals.count; i++)
        add_total(&builder, profile->totals.items[i]);
    for (size_t i = 0; i < profile->sites.count; i++)
        add_site(&builder, *(const struct ct_site *)profile->sites.items[i]);
    for (size_t i = 0; i < profile->totals.count && !profile->is_filtered; i++)
        allow_for_unsampled_calls(&builder, profile->totals.items[i]);
}
