#include "cli/engines/advice/advisor.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/engines/advice/ranking.h"
#include "cli/engines/advice/trials.h"
#include "cli/support/memory.h"

enum { BAR_WIDTH = 30 };
/* A site with less of the time gets no advice. */
#define MIN_TIME_SHARE 0.01

struct progress {
    const struct ct_advisor_options *options;
    size_t site, site_count;
};

/* A NULL activity erases the bar. */
static void show_progress(void *context, const char *activity)
{
    const struct progress *progress = context;
    const struct ct_advisor_options *options = progress->options;
    if (!isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (!activity)
        return;
    double done = CT_MIN((double)(ct_now_ns() - options->start_ns) / (double)options->budget_ns, 1);
    for (int i = 0; i < BAR_WIDTH; i++)
        fputs(i < done * BAR_WIDTH ? "█" : "░", stderr);
    fprintf(stderr, " %3.0f%%  site %zu of %zu: %.28s", 100 * done, progress->site + 1,
            progress->site_count, activity);
}

/* Of the time that is left, half is shared equally and half by the sites' cost. */
static uint64_t next_deadline(const struct progress *progress, double share_of_cost)
{
    uint64_t now = ct_now_ns();
    uint64_t end_ns = CT_MAX(progress->options->start_ns + progress->options->budget_ns, now);
    double share = (1 / (double)(progress->site_count - progress->site) + share_of_cost) / 2;
    return now + (uint64_t)(share * (double)(end_ns - now));
}

/* With its reads, so that a writer comes before its readers. */
static double cost_of(const struct ct_site_load *load)
{
    return load->cpu_ns + load->read_cpu_ns;
}

static bool is_costlier(const void *load, const void *other)
{
    return cost_of(load) > cost_of(other);
}

/* A writer is held against the time of compression, and a reader against that of both sides. */
static struct ct_list choose_loads(struct ct_workload *workload, size_t max_sites)
{
    const double *total_ns = workload->total_cpu_ns;
    const double whole_ns[] = { total_ns[COMPTRACE_COMPRESS],
                                total_ns[COMPTRACE_COMPRESS] + total_ns[COMPTRACE_DECOMPRESS] };
    struct ct_list chosen = { 0 };
    size_t counts[CT_DIRECTIONS] = { 0 };
    for (size_t i = 0; i < workload->groups.count; i++) {
        const struct ct_site_load *load = workload->groups.items[i];
        enum comptrace_direction direction = ct_direction_of(load);
        if (load->cpu_ns >= MIN_TIME_SHARE * whole_ns[direction] && counts[direction]++ < max_sites)
            ct_append(&workload->arena, &chosen, load);
    }
    ct_list_sort(&workload->arena, &chosen, is_costlier);
    return chosen;
}

/* From 1, among the loads that have advice so far. 0 unless one of them wrote most of what it
 * reads. */
static size_t writer_number(const struct ct_list *advised, const struct ct_site_load *reader)
{
    for (size_t i = 0; i < advised->count && reader->own_bytes > reader->uncompressed / 2; i++)
        if (advised->items[i] == ct_outermost_sum(reader->writer))
            return i + 1;
    return 0;
}

static bool is_costlier_site(const void *advice, const void *other)
{
    return ((const struct ct_site_advice *)advice)->now.cpu_ns >
           ((const struct ct_site_advice *)other)->now.cpu_ns;
}

static void list_single_sites(struct ct_arena *arena, struct ct_advice *advice, size_t max_sites)
{
    for (size_t i = 0; i < advice->pieces.count; i++) {
        const struct ct_site_advice *piece = advice->pieces.items[i];
        for (size_t k = 0; k < piece->members.count && piece->direction == COMPTRACE_COMPRESS;
             k++) {
            const struct ct_site_cost *member = piece->members.items[k];
            if (member->cpu_ns >= MIN_TIME_SHARE * advice->total_cpu_ns[COMPTRACE_COMPRESS])
                ct_append(arena, &advice->single_sites,
                          ct_advice_for_member(arena, piece, member, advice->tolerance));
        }
    }
    ct_list_sort(arena, &advice->single_sites, is_costlier_site);
    advice->single_sites.count = CT_MIN(advice->single_sites.count, max_sites);
}

struct ct_advice ct_advise(struct ct_workload *workload, const struct ct_advisor_options *options)
{
    struct ct_arena *arena = &workload->arena;
    struct ct_advice advice = { .tolerance = options->wishes.tolerance,
                                .limits_formats = options->wishes.formats != CT_ALL_FORMATS,
                                .places = ct_find_places(arena, workload->recording.named),
                                .losses = workload->recording.losses,
                                .is_cut_off = !workload->recording.has_end };
    memcpy(advice.total_cpu_ns, workload->total_cpu_ns, sizeof advice.total_cpu_ns);
    struct ct_list chosen = choose_loads(workload, options->max_sites), advised = { 0 };
    struct progress progress = { .options = options, .site_count = chosen.count };
    double cost_left_ns = 0;
    for (size_t i = 0; i < chosen.count; i++)
        cost_left_ns += cost_of(chosen.items[i]);
    for (; progress.site < chosen.count; progress.site++) {
        const struct ct_site_load *load = chosen.items[progress.site];
        const struct ct_trial_options trial = {
            .deadline_ns = next_deadline(&progress, cost_of(load) / CT_MAX(cost_left_ns, 1)),
            .wishes = options->wishes,
            .writer_number = writer_number(&advised, load),
            .progress = { show_progress, &progress },
        };
        const struct ct_site_advice *piece = ct_run_trials(workload, load, &trial);
        if (piece) {
            ct_append(arena, &advice.pieces, piece);
            ct_append(arena, &advised, load);
        }
        cost_left_ns -= cost_of(load);
    }
    show_progress(&progress, NULL);
    list_single_sites(arena, &advice, options->max_sites);
    return advice;
}
