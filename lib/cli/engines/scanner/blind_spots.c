#include "cli/engines/scanner/blind_spots.h"

#include <stdlib.h>

#include "base/text.h"
#include "cli/model/notes.h"
#include "cli/support/figures.h"
#include "cli/support/strings.h"

enum { FEWEST_SAMPLES = 3, LEAST_PART = 100, SAMPLES_OF_NOISE = 10 };
#define NOTABLE_GAP 0.05

bool ct_is_worth_a_note(const struct ct_collector *collector, uint64_t samples)
{
    return samples >= FEWEST_SAMPLES && samples * LEAST_PART >= collector->samples;
}

static uint64_t named_codecs(const struct ct_code_file *file, struct ct_binary *binary)
{
    struct ct_arena arena = { 0 };
    uint64_t codecs = 0;
    binary->path = file->module.public.path;
    ct_read_named_copies(&arena, file->fd, file->root, binary->has_interpreter, binary);
    for (size_t i = 0; i < binary->named_copies.count; i++)
        codecs |=
            ct_codec_bit(((const struct ct_named_copy *)binary->named_copies.items[i])->codec);
    ct_arena_free(&arena);
    return codecs;
}

static uint64_t codecs_seen_by_hooks(const comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->sites.count; i++)
        if (((const struct comptrace_site *)snapshot->sites.items[i])->flags &
            COMPTRACE_WHOLE_FRAME)
            return ct_codec_bit(CT_ZSTD);
    return 0;
}

uint64_t ct_codecs_within_reach(const comptrace_snapshot *snapshot, const struct ct_code_file *file,
                                struct ct_binary *binary)
{
    return named_codecs(file, binary) |
           (binary->calls_zstd_hooks ? codecs_seen_by_hooks(snapshot) : 0);
}

static void note_file(comptrace_snapshot *snapshot, const struct ct_code_file *file, double cpu_ns)
{
    const struct ct_file_notes *notes = file->notes;
    const char *path = file->module.public.path;
    struct ct_binary binary = { 0 };
    if (file->fd < 0 || !ct_read_binary(file->fd, &binary)) {
        ct_add_note(snapshot,
                    CT_UNSEEN_NOTE "any codec in %s, which took about %s of CPU time. The file "
                                   "was gone or unreadable, or is for another machine.",
                    path, CT_TIME(cpu_ns));
        return;
    }
    uint64_t codecs = binary.has_constants & ~notes->inferred_codecs;
    if (codecs)
        codecs &= ~ct_codecs_within_reach(snapshot, file, &binary);
    if (notes->inlined_codec)
        codecs |= ct_codec_bit(ct_codec_named(notes->inlined_codec)->number);
    if (codecs && !ct_elf_section(&file->bytes, ".symtab"))
        ct_add_note(snapshot,
                    CT_UNSEEN_NOTE "%s in %s, which is stripped. Its code without names took about "
                                   "%s of CPU time, and the codec may be any part of that. Install "
                                   "its debug file, or give --debug-dir.",
                    ct_codec_list(codecs).text, ct_base_name(path), CT_TIME(cpu_ns));
}

void ct_note_nameless_files(comptrace_snapshot *snapshot, const struct ct_collector *collector)
{
    const struct ct_list *files = &collector->processes.files.list;
    for (size_t i = 0; i < files->count; i++) {
        const struct ct_code_file *file = files->items[i];
        const char *path = file->module.public.path;
        uint64_t samples = ((const struct ct_file_notes *)file->notes)->nameless_samples;
        if (path && !ct_starts_with(path, CT_PERF_MAP_PREFIX) &&
            ct_is_worth_a_note(collector, samples))
            note_file(snapshot, file, (double)samples * ct_sample_weight(collector));
    }
}

/* A server with a thread for each request can do most of its work before any sample is due. */
static void note_unsampled_time(comptrace_snapshot *snapshot, const struct ct_collector *collector)
{
    double weight = ct_sample_weight(collector), all = (double)collector->cpu_ns;
    double sampled = (double)collector->samples * weight, gap = all - sampled, in_codecs = 0;
    if (gap <= NOTABLE_GAP * all || gap <= SAMPLES_OF_NOISE * weight)
        return;
    for (size_t i = 0; i < snapshot->sites.count; i++)
        in_codecs += ((const struct ct_site *)snapshot->sites.items[i])->figures.sums[CT_SUM_CPU];
    bool is_most = gap > sampled;
    char *rest = is_most && in_codecs > 0 ? ct_asprintf(" Of the rest, codecs took %s.",
                                                        CT_PERCENT(CT_MIN(in_codecs / sampled, 1)))
                                          : NULL;
    ct_add_note(snapshot,
                "%s sample stands for %s of the CPU time that was watched.%s A thread gives its "
                "first sample after %s on a CPU%s.",
                is_most ? CT_UNSEEN_NOTE "no" : "No", CT_PERCENT(gap / all), rest ? rest : "",
                CT_TIME(collector->events.plan.period_ns),
                collector->events.permission.samples_kernel
                    ? ", and none while a hypervisor holds it up"
                    : ", and time in the kernel is sampled only with CAP_PERFMON or "
                      "kernel.perf_event_paranoid=1");
    free(rest);
}

void ct_note_gaps(comptrace_snapshot *snapshot, const struct ct_collector *collector)
{
    note_unsampled_time(snapshot, collector);
    for (size_t i = 0; i < collector->tallies.count; i++) {
        const struct ct_tally *tally = collector->tallies.items[i];
        if (tally->found.is_inferred)
            ct_add_note(snapshot,
                        "%s is stripped, so its %s was told by the data that the code refers to. "
                        "Small parts, such as checksums, may be missing.",
                        ct_base_name(tally->found.file->module.public.path), tally->found.codec);
    }
}
