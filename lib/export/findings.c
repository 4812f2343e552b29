#include "export/findings.h"

#include <string.h>

#include "base/maths.h"
#include "base/signatures.h"
#include "export/units.h"

/* doc/findings.md gives the reasons for these. */
#define SMALLEST_SAVING_NS 200e3
#define SMALLEST_SHARE_OF_SITE 0.01
#define SMALLEST_SHARE_OF_ALL 0.001
#define WIDEST_SURE_INTERVAL 0.5
#define COSTLY_LEVEL_SHARE 0.2
#define COSTLY_SITE_SHARE 0.02

const char *const ct_waste_names[] = { [CT_ALREADY_COMPRESSED] = "already-compressed",
                                       [CT_INCOMPRESSIBLE] = "incompressible",
                                       [CT_FAILED_CALLS] = "failed-calls",
                                       [CT_TINY_INPUTS] = "tiny-inputs",
                                       [CT_CONTEXT_CHURN] = "context-churn",
                                       [CT_REPEATED_INPUT] = "repeated-input",
                                       NULL };

static const struct {
    double fewest; /* calls or frames */
    bool is_upper_bound, counts_frames;
    const char *evidence, *advice;
} kinds[CT_WASTES] = {
    [CT_ALREADY_COMPRESSED] = { 0, false, false, " and shrank by under 10%.",
                                "Store or send such data as it is: check its type or its first "
                                "bytes before compressing." },
    [CT_INCOMPRESSIBLE] = { 0, false, false, " that looks random and shrank by under 10%.",
                            "Skip this data if it is encrypted or compressed, or try a few KB "
                            "first and stop if they do not shrink." },
    [CT_FAILED_CALLS] = { 0, false, false, " that failed",
                          "Make the output buffer large enough for the first try, and check the "
                          "input that the codec refuses." },
    [CT_TINY_INPUTS] = { 100, true, true, " had 512 bytes or fewer, and a ratio under 1.5.",
                         "Batch these inputs into larger frames, use a trained dictionary, or "
                         "leave them uncompressed." },
    [CT_CONTEXT_CHURN] = { 50, true, true, " had 8 KiB or less, and a context of their own.",
                           NULL },
    [CT_REPEATED_INPUT] = { 8, false, true, " had been compressed before, to the same bytes.",
                            "Compress it once, and keep the result." },
};

static const char advice_on_failing_to_shrink[] =
    "Test a few KB of each input first, or go by its type, and store what will not shrink without "
    "trying.";

/* A high level is where the time starts to grow much faster than the ratio. */
static const struct {
    int32_t high_level; /* or 0 */
    const char *lower, *reuse;
} codecs[CT_FIRST_CUSTOM_CODEC] = {
    [CT_ZSTD] = { 10,
                  "Try a level from 3 to 6 on this data, and keep the high one only if the bytes "
                  "are worth it.",
                  "Keep one ZSTD_CCtx or ZSTD_DCtx for each thread, and pass it to every call." },
    [CT_ZLIB] = { 8,
                  "Try level 6 or lower, which is usually several times faster for slightly more "
                  "bytes.",
                  "Keep one z_stream for each thread, and call deflateReset between inputs." },
    [CT_LZ4] = { 9, "Try the fast mode or an HC level from 3 to 5, which decompress just as fast.",
                 "Keep one LZ4_streamHC_t for each thread, and call LZ4_resetStreamHC_fast between "
                 "inputs." },
    [CT_BROTLI] = { 9,
                    "Use quality 4 to 6 for data that is compressed on the fly, and 11 only for "
                    "what is kept.",
                    NULL },
    [CT_XZ] = { 7,
                "Try preset 6 or lower: the higher ones only enlarge the dictionary, and 0 to 3 "
                "are much faster.",
                "Keep one lzma_stream and set it up again without lzma_end, which reuses its "
                "memory." },
    [CT_LIBDEFLATE] = { 10,
                        "Try level 6 or 7, which is usually several times faster for slightly more "
                        "bytes.",
                        "Keep one libdeflate_compressor for each thread and level." },
};

struct search {
    struct ct_summary *summary;
    struct ct_list findings;
    double all_time;
};

/* The codec's number if it is built in, or -1. */
static int codec_of(const struct ct_group *row)
{
    const char *name = row->sum.public.codec;
    int codec = ct_word_index(ct_codec_names, name, strlen(name));
    return codec < CT_FIRST_CUSTOM_CODEC ? codec : -1;
}

/* NULL unless the saving is both large enough to matter and sure. */
static struct ct_finding *add_finding(struct search *search, const struct ct_group *row,
                                      const char *kind, struct comptrace_estimate saving)
{
    if (saving.value < SMALLEST_SAVING_NS ||
        saving.value < SMALLEST_SHARE_OF_ALL * search->all_time ||
        saving.value < SMALLEST_SHARE_OF_SITE * row->sum.public.time_ns.value ||
        CT_95_PERCENT * saving.standard_error > WIDEST_SURE_INTERVAL * saving.value)
        return NULL;
    struct ct_arena *arena = &search->summary->arena;
    struct ct_finding *finding = ct_arena_take(arena, sizeof *finding);
    if (!finding || !ct_list_push(arena, &search->findings, finding))
        return NULL;
    finding->kind = kind;
    finding->row = row;
    finding->wasted_ns = saving;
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

static void describe(struct ct_finding *finding, enum ct_waste kind, const double *waste)
{
    const struct ct_site_sums *figures = &finding->row->sum.figures;
    struct ct_text text = ct_text_over(finding->evidence, sizeof finding->evidence);
    if (kinds[kind].counts_frames) {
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
            ct_text_add(&text, " of input");
        }
    }
    if (kind == CT_ALREADY_COMPRESSED)
        add_signatures(&text, figures->signatures);
    ct_text_add(&text, kinds[kind].evidence);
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

static void find_in_samples(struct search *search, const struct ct_group *row, enum ct_waste kind)
{
    const double *sums = row->sum.figures.sums, *waste = &sums[ct_waste_sums(kind)];
    const char *advice = kinds[kind].advice;
    if (kind == CT_CONTEXT_CHURN)
        advice = codec_of(row) < 0 ? NULL : codecs[codec_of(row)].reuse;
    if (!advice || waste[CT_WASTED_COUNT] < kinds[kind].fewest)
        return;
    struct ct_finding *finding = add_finding(
        search, row, ct_waste_names[kind],
        (struct comptrace_estimate){ waste[CT_WASTED_TIME], ct_sqrt(waste[CT_WASTED_VARIANCE]) });
    if (!finding)
        return;
    double part = waste[kinds[kind].counts_frames ? CT_WASTED_COUNT : CT_WASTED_TIME];
    double whole = sums[kinds[kind].counts_frames ? CT_SUM_FRAMES : CT_SUM_JUDGED_TIME];
    finding->share = part / CT_MAX(part, whole);
    finding->advice = advice;
    finding->is_upper_bound = kinds[kind].is_upper_bound;
    describe(finding, kind, waste);
}

/* The time that a lower level could act on: the rest should not be spent at any level. */
static double time_at_high_level(const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    int codec = codec_of(row);
    if (codec < 0 || !codecs[codec].high_level || site->level < codecs[codec].high_level ||
        site->flags & COMPTRACE_WORKER)
        return 0;
    double time = site->time_ns.value;
    for (enum ct_waste kind = CT_ALREADY_COMPRESSED; kind <= CT_FAILED_CALLS; kind++)
        time -= row->sum.figures.sums[ct_waste_sums(kind) + CT_WASTED_TIME];
    return CT_MAX(time, 0);
}

static void find_costly_level(struct search *search, const struct ct_group *row, double call_time)
{
    const struct comptrace_site *site = &row->sum.public;
    struct comptrace_estimate saving = { time_at_high_level(row), site->time_ns.standard_error };
    struct ct_finding *finding = saving.value >= COSTLY_SITE_SHARE * call_time
                                     ? add_finding(search, row, "costly-level", saving)
                                     : NULL;
    if (!finding)
        return;
    finding->share = saving.value / site->time_ns.value;
    finding->advice = codecs[codec_of(row)].lower;
    finding->is_upper_bound = true;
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

static bool saves_more(const void *finding, const void *other)
{
    return ((const struct ct_finding *)finding)->wasted_ns.value >
           ((const struct ct_finding *)other)->wasted_ns.value;
}

struct ct_list ct_find_waste(struct ct_summary *summary)
{
    const struct ct_list *rows = &summary->rows;
    double call_time = summary->calls.sum.public.time_ns.value, high_time = 0;
    struct search search = { summary,
                             { 0 },
                             call_time + summary->workers.sum.public.time_ns.value };
    for (size_t i = 0; i < rows->count; i++) {
        high_time += time_at_high_level(rows->items[i]);
        for (enum ct_waste kind = 0; kind < CT_WASTES; kind++)
            find_in_samples(&search, rows->items[i], kind);
    }
    for (size_t i = 0; i < rows->count && high_time >= COSTLY_LEVEL_SHARE * call_time; i++)
        find_costly_level(&search, rows->items[i], call_time);
    ct_list_sort(&summary->arena, &search.findings, saves_more);
    return search.findings;
}
