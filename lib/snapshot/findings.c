#include "snapshot/findings.h"

#include "base/maths.h"
#include "base/units.h"
#include "catalog/advice.h"
#include "catalog/signatures.h"

static const char advice_on_failing_to_shrink[] =
    "Test a few KB of each input first, or go by its type, and store what will not shrink without "
    "trying.";

struct search {
    struct ct_summary *summary;
    struct ct_list findings;
    double all_time;
};

/* That of the innermost frame that has one. */
static const char *dialect_of(const struct comptrace_site *site)
{
    const char *dialect = NULL;
    for (size_t i = 0; i < site->depth && !dialect; i++)
        dialect = ct_dialect_of(site->stack[i]);
    return dialect;
}

static const char *advice_for(const struct ct_group *row, enum ct_finding_kind kind)
{
    const struct comptrace_site *site = &row->sum.public;
    return ct_advice_for(kind, ct_codec_named(site->codec), site->direction, dialect_of(site));
}

/* NULL unless the saving is both large enough to matter and sure. It is cut to `most`. */
static struct ct_finding *add_finding(struct search *search, const struct ct_group *row,
                                      enum ct_finding_kind kind, struct comptrace_estimate saving,
                                      double most)
{
    if (saving.value < CT_SMALLEST_SAVING_NS ||
        saving.value < CT_SMALLEST_SHARE_OF_ALL * search->all_time ||
        saving.value < CT_SMALLEST_SHARE_OF_SITE * row->sum.public.cpu_ns.value ||
        CT_95_PERCENT * saving.standard_error > CT_WIDEST_SURE_INTERVAL * saving.value)
        return NULL;
    struct ct_arena *arena = &search->summary->arena;
    struct ct_finding *finding = ct_arena_take(arena, sizeof *finding);
    if (!finding || !ct_list_push(arena, &search->findings, finding))
        return NULL;
    finding->kind = &ct_finding_kinds[kind];
    finding->row = row;
    double scale = CT_MIN(most / saving.value, 1);
    finding->wasted_ns =
        (struct comptrace_estimate){ scale * saving.value, scale * saving.standard_error };
    return finding;
}

static void add_signatures(struct ct_text *text, ct_signatures signatures)
{
    const char *before = " that is compressed already (";
    for (unsigned bit = 0; ct_signature_name(bit); bit++) {
        if (signatures >> bit & 1) {
            ct_text_add(text, before);
            ct_text_add(text, ct_signature_name(bit));
            before = ", ";
        }
    }
    ct_text_add(text, *before == ',' ? ")" : " that is compressed already");
}

/* A repeat is a whole frame, unless there are more of them than frames. */
static bool counts_frames(const struct ct_group *row, enum ct_finding_kind kind)
{
    const double *sums = row->sum.figures.sums;
    return ct_finding_kinds[kind].counts_frames ||
           (kind == CT_REPEATED_INPUT &&
            sums[ct_waste_sums(kind) + CT_WASTED_COUNT] <= sums[CT_SUM_FRAMES]);
}

static void add_flushes(struct ct_text *text, const struct comptrace_site *site,
                        const double *waste)
{
    const struct ct_codec_info *codec = ct_codec_named(site->codec);
    double marks = codec ? codec->flush_bytes * waste[CT_WASTED_COUNT] : 0;
    ct_format_bytes(text, waste[CT_WASTED_BYTES] / waste[CT_WASTED_COUNT]);
    ct_text_add(text, " on average.");
    if (marks <= 0 || marks > site->compressed_bytes.value)
        return;
    ct_text_add(text, " The ");
    ct_format_count(text, waste[CT_WASTED_COUNT]);
    ct_text_add(text, " flushes add at least ");
    ct_format_bytes(text, marks);
    ct_text_add(text, ", which is ");
    ct_format_percent(text, marks / site->compressed_bytes.value);
    ct_text_add(text, " of its output.");
}

static void describe(struct ct_finding *finding, enum ct_finding_kind kind, const double *waste)
{
    const struct ct_site_sums *figures = &finding->row->sum.figures;
    struct ct_text text = ct_text_over(finding->evidence, sizeof finding->evidence);
    if (counts_frames(finding->row, kind)) {
        ct_format_count(&text, waste[CT_WASTED_COUNT]);
        ct_text_add(&text, " frames, ");
        ct_format_percent(&text, finding->share);
        ct_text_add(&text, " of this site's,");
    } else {
        ct_format_percent(&text, finding->share);
        ct_text_add(&text, " of this site's time went on ");
        if (kind == CT_FAILED_CALLS) {
            ct_format_count(&text, waste[CT_WASTED_COUNT]);
            ct_text_add(&text, waste[CT_WASTED_COUNT] < 1.5 ? " call" : " calls");
        } else {
            ct_format_bytes(&text, waste[CT_WASTED_BYTES]);
            ct_text_add(&text, finding->row->sum.public.direction == COMPTRACE_COMPRESS
                                   ? " of input"
                                   : " of output");
        }
    }
    if (kind == CT_REPEATED_INPUT && !counts_frames(finding->row, kind))
        ct_text_add(&text, " that");
    if (kind == CT_ALREADY_COMPRESSED)
        add_signatures(&text, figures->signatures);
    ct_text_add(&text, finding->kind->evidence);
    if (finding->kind->includes_setup)
        ct_text_add(&text, " Set-up is not in the calls' time.");
    if (kind == CT_FREQUENT_FLUSHES)
        add_flushes(&text, &finding->row->sum.public, waste);
    if (kind != CT_FAILED_CALLS)
        return;
    double unshrinkable =
        CT_MIN(figures->sums[CT_SUM_FAILED_UNSHRINKABLE_TIME] / waste[CT_WASTED_TIME], 1);
    if (unshrinkable >= 0.5) {
        ct_text_add(&text, ", ");
        ct_format_percent(&text, unshrinkable);
        ct_text_add(&text, " of it on input that is compressed already or looks random");
        finding->advice = advice_on_failing_to_shrink;
    }
    ct_text_add(&text, ".");
}

static void find_in_samples(struct search *search, const struct ct_group *row,
                            enum ct_finding_kind kind)
{
    const double *sums = row->sum.figures.sums, *waste = &sums[ct_waste_sums(kind)];
    const struct ct_finding_info *info = &ct_finding_kinds[kind];
    if (waste[CT_WASTED_COUNT] < info->least_count || waste[CT_WASTED_TIME] <= 0)
        return;
    const char *advice = advice_for(row, kind);
    if (!advice)
        return;
    bool by_frames = counts_frames(row, kind);
    double part = waste[by_frames ? CT_WASTED_COUNT : CT_WASTED_TIME];
    double whole = sums[by_frames ? CT_SUM_FRAMES : CT_SUM_JUDGED_TIME];
    struct comptrace_estimate saving = { waste[CT_WASTED_TIME],
                                         ct_sqrt(waste[CT_WASTED_VARIANCE]) };
    /* Calls that only drain a stream are in no stretch, but go away with the rest. */
    double cpu_ns = row->sum.public.cpu_ns.value;
    if (row->sum.public.flags & COMPTRACE_STREAMED && !row->sum.lacks_sampled_sums && !by_frames &&
        whole > cpu_ns / 2)
        saving.value = part / whole * cpu_ns;
    /* Making a context is not among the site's calls. Version 1 did not link a stream's sites. */
    bool is_within_row = !info->includes_setup && !row->sum.lacks_sampled_sums;
    struct ct_finding *finding =
        add_finding(search, row, kind, saving, is_within_row ? cpu_ns : saving.value);
    if (!finding)
        return;
    finding->share = part / CT_MAX(part, whole);
    finding->advice = advice;
    describe(finding, kind, waste);
}

/* The time that a better way could act on: the rest should not be spent in any way. */
static double useful_time(const struct ct_group *row)
{
    static const enum ct_finding_kind useless[] = { CT_ALREADY_COMPRESSED, CT_INCOMPRESSIBLE,
                                                    CT_FAILED_CALLS, CT_NO_GAIN };
    double time = row->sum.public.cpu_ns.value;
    for (size_t i = 0; i < CT_COUNT(useless); i++)
        time -= row->sum.figures.sums[ct_waste_sums(useless[i]) + CT_WASTED_TIME];
    return CT_MAX(time, 0);
}

/* Where frames or flushes are as small as the calls, those are the finding. */
static void find_tiny_calls(struct search *search, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    const double *sums = row->sum.figures.sums;
    double calls = site->calls.value, bytes = site->uncompressed_bytes.value;
    double stretches =
        sums[CT_SUM_FRAMES] + sums[ct_waste_sums(CT_FREQUENT_FLUSHES) + CT_WASTED_COUNT];
    if (!(site->flags & COMPTRACE_STREAMED) ||
        calls < ct_finding_kinds[CT_TINY_CALLS].least_count || bytes > CT_TINY_CALL_BYTES * calls ||
        calls < CT_CALLS_PER_STRETCH * stretches)
        return;
    struct comptrace_estimate saving = { useful_time(row), site->cpu_ns.standard_error };
    struct ct_finding *finding = add_finding(search, row, CT_TINY_CALLS, saving, saving.value);
    if (!finding)
        return;
    finding->share = saving.value / site->cpu_ns.value;
    finding->advice = advice_for(row, CT_TINY_CALLS);
    struct ct_text text = ct_text_over(finding->evidence, sizeof finding->evidence);
    ct_format_count(&text, calls);
    ct_text_add(&text, " calls on a stream passed ");
    ct_format_bytes(&text, bytes / calls);
    ct_text_add(&text, " each, on average. What they cost the caller comes on top.");
}

static double time_at_high_level(const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    const struct ct_codec_info *codec = ct_codec_named(site->codec);
    if (!codec || !codec->high_level || site->level < codec->high_level ||
        site->flags & (COMPTRACE_WORKER | COMPTRACE_SCANNED))
        return 0;
    return useful_time(row);
}

static void find_costly_level(struct search *search, const struct ct_group *row, double call_time)
{
    const struct comptrace_site *site = &row->sum.public;
    struct comptrace_estimate saving = { time_at_high_level(row), site->cpu_ns.standard_error };
    struct ct_finding *finding =
        saving.value >= CT_COSTLY_SITE_SHARE * call_time
            ? add_finding(search, row, CT_COSTLY_LEVEL, saving, saving.value)
            : NULL;
    if (!finding)
        return;
    finding->share = saving.value / site->cpu_ns.value;
    finding->advice = advice_for(row, CT_COSTLY_LEVEL);
    struct ct_text text = ct_text_over(finding->evidence, sizeof finding->evidence);
    ct_text_add(&text, "Level ");
    ct_text_add_signed(&text, site->level);
    ct_text_add(&text, " took ");
    ct_format_percent(&text, saving.value / call_time);
    ct_text_add(&text, " of the time in codec calls here");
    if (site->ratio > 0) {
        ct_text_add(&text, ", for a ratio of ");
        ct_format_ratio(&text, site->ratio);
    }
    ct_text_add(&text, ".");
}

/* Elapsed time can be many times the CPU time, and an estimate of CPU time a little more. */
static void keep_within_cpu_time(const struct search *search)
{
    const struct ct_summary *summary = search->summary;
    double savings = 0, cpu_ns = (double)summary->cpu_ns;
    for (size_t i = 0; i < search->findings.count; i++)
        savings += ((const struct ct_finding *)search->findings.items[i])->wasted_ns.value;
    bool covers_all_calls = summary->calls.sum.partly_elapsed || ct_share_of_cpu(summary) > 0;
    if (!summary->cpu_ns || !covers_all_calls || savings <= cpu_ns || search->all_time <= cpu_ns)
        return;
    for (size_t i = 0; i < search->findings.count; i++) {
        struct ct_finding *finding = search->findings.items[i];
        finding->wasted_ns.value *= cpu_ns / search->all_time;
        finding->wasted_ns.standard_error *= cpu_ns / search->all_time;
    }
}

bool ct_saves_more(const void *finding, const void *other)
{
    return ((const struct ct_finding *)finding)->wasted_ns.value >
           ((const struct ct_finding *)other)->wasted_ns.value;
}

/* A sample knows which of its kinds overlap. The kinds of whole sites overlap all but set-up. */
static double saving_of_row(const struct ct_list *findings, size_t first)
{
    const struct ct_group *row = ((const struct ct_finding *)findings->items[first])->row;
    double sum = 0, largest = 0, most = row->sum.figures.sums[CT_SUM_WASTED_TIME];
    bool may_take_all = most <= 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct ct_finding *finding = findings->items[i];
        if (finding->row != row)
            continue;
        if (i < first)
            return 0;
        sum += finding->wasted_ns.value;
        largest = CT_MAX(largest, finding->wasted_ns.value);
        may_take_all |= finding->kind >= &ct_finding_kinds[CT_WASTES];
    }
    if (may_take_all)
        most = CT_MAX(most, row->sum.public.cpu_ns.value);
    return CT_MIN(sum, CT_MAX(most, largest));
}

double ct_total_saving(const struct ct_list *findings)
{
    double total = 0;
    for (size_t i = 0; i < findings->count; i++)
        total += saving_of_row(findings, i);
    return total;
}

struct ct_list ct_find_waste(struct ct_summary *summary, const struct ct_list *rows)
{
    double call_time = summary->calls.sum.public.cpu_ns.value, high_time = 0;
    struct search search = { .summary = summary,
                             .all_time = call_time + summary->workers.sum.public.cpu_ns.value };
    for (size_t i = 0; i < rows->count; i++) {
        if (((const struct ct_site *)rows->items[i])->partly_scanned)
            continue;
        high_time += time_at_high_level(rows->items[i]);
        for (enum ct_finding_kind kind = 0; kind < CT_WASTES; kind++)
            find_in_samples(&search, rows->items[i], kind);
        find_tiny_calls(&search, rows->items[i]);
    }
    for (size_t i = 0; i < rows->count && high_time >= CT_COSTLY_LEVEL_SHARE * call_time; i++)
        find_costly_level(&search, rows->items[i], call_time);
    keep_within_cpu_time(&search);
    ct_list_sort(&summary->arena, &search.findings, ct_saves_more);
    return search.findings;
}
