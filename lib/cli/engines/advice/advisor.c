#include "cli/engines/advice/advisor.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/engines/advice/trials.h"

enum { BAR_WIDTH = 30 };
/* A site with less of the compression time gets no advice. */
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

struct ct_advice ct_advise(struct ct_workload *workload, const struct ct_advisor_options *options)
{
    struct ct_advice advice = { .total_cpu_ns = workload->total_cpu_ns,
                                .tolerance = options->tolerance,
                                .places =
                                    ct_find_places(&workload->arena, workload->recording.named),
                                .losses = workload->recording.losses,
                                .is_cut_off = !workload->recording.has_end };
    struct progress progress = { .options = options };
    double cost_left_ns = 0;
    for (; progress.site_count < CT_MIN(workload->loads.count, options->max_sites);
         progress.site_count++) {
        const struct ct_site_load *load = workload->loads.items[progress.site_count];
        if (load->cpu_ns < MIN_TIME_SHARE * workload->total_cpu_ns)
            break;
        cost_left_ns += load->cpu_ns;
    }
    for (; progress.site < progress.site_count; progress.site++) {
        const struct ct_site_load *load = workload->loads.items[progress.site];
        const struct ct_trial_options trial = {
            .deadline_ns = next_deadline(&progress, load->cpu_ns / CT_MAX(cost_left_ns, 1)),
            .tolerance = options->tolerance,
            .show_progress = show_progress,
            .context = &progress,
        };
        const struct ct_site_advice *site = ct_run_trials(workload, load, &trial);
        if (site)
            ct_append(&workload->arena, &advice.sites, site);
        cost_left_ns -= load->cpu_ns;
    }
    show_progress(&progress, NULL);
    return advice;
}
