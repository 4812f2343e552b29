/* comptrace advise */
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands/subcommand.h"
#include "cli/engines/advice/advice_output.h"
#include "cli/support/flags.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"

static const char help[] =
    "Usage: comptrace advise [OPTION]... FILE\n"
    "Tries other codecs and levels on the payloads of a recording's busiest sites, and\n"
    "says what the best would save in the whole run.\n\n"
    "  --budget SECONDS     about how long to take (default 60)\n"
    "  --top N              the most sites to try (default 5), of those with 1% of the time\n"
    "  --tolerance PERCENT  extra bytes that are worth a gain in speed (default 5)\n"
    "  --all                text: list every choice, not only the likely ones\n"
    "  --format FORMAT      text (the default), json or html\n"
    "  -o FILE              write to FILE, whole or not at all\n\n"
    "Example:\n"
    "  comptrace advise --budget 20 comptrace.rec\n";

enum {
    FLAG_BUDGET = 0x100,
    FLAG_TOP,
    FLAG_TOLERANCE,
    FLAG_ALL,
    FLAG_FORMAT,
    BAR_WIDTH = 30,
    MOST_SITES = 1000
};
#define BUSY_SHARE 0.01

struct progress {
    uint64_t start_ns, budget_ns;
    size_t site, site_count;
};

static void show_progress(void *context, const char *what)
{
    const struct progress *progress = context;
    if (!isatty(STDERR_FILENO))
        return;
    double done =
        CT_MIN((double)(ct_now_ns() - progress->start_ns) / (double)progress->budget_ns, 1);
    fputs("\r\033[K", stderr);
    for (int i = 0; what && i < BAR_WIDTH; i++)
        fputs(i < done * BAR_WIDTH ? "█" : "░", stderr);
    if (what)
        fprintf(stderr, " %3.0f%%  site %zu of %zu: %.28s", 100 * done, progress->site + 1,
                progress->site_count, what);
}

/* Half the time is shared equally, and half by the sites' cost. What one leaves goes to the rest.
 */
static void try_sites(struct ct_survey *survey, struct ct_counsel *counsel,
                      struct progress *progress)
{
    struct ct_source **sources = (struct ct_source **)survey->sources.items;
    size_t count = 0;
    double left_ns = 0;
    for (; count < CT_MIN(survey->sources.count, progress->site_count) &&
           sources[count]->time_ns >= BUSY_SHARE * survey->all_time_ns;
         count++)
        left_ns += sources[count]->time_ns;
    for (progress->site_count = count; progress->site < count; progress->site++) {
        uint64_t now = ct_now_ns(), end_ns = CT_MAX(progress->start_ns + progress->budget_ns, now);
        double share = (1 / (double)(count - progress->site) +
                        sources[progress->site]->time_ns / CT_MAX(left_ns, 1)) /
                       2;
        struct ct_trial_terms terms = { now + (uint64_t)(share * (double)(end_ns - now)),
                                        counsel->tolerance, show_progress, progress };
        struct ct_advice *advice = ct_run_trials(survey, sources[progress->site], &terms);
        left_ns -= sources[progress->site]->time_ns;
        if (advice->current)
            ct_append(&survey->arena, &counsel->advice, advice);
    }
    show_progress(progress, NULL);
}

static int advise_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("budget", FLAG_BUDGET),
                                           CT_FLAG("top", FLAG_TOP),
                                           CT_FLAG("tolerance", FLAG_TOLERANCE),
                                           CT_SWITCH_FLAG("all", FLAG_ALL),
                                           CT_FLAG("format", FLAG_FORMAT),
                                           { 0 } };
    static const char *const formats[] = { "text", "json", "html", NULL };
    static void (*const printers[])(FILE *, const struct ct_counsel *) = { ct_print_advice_text,
                                                                           ct_print_advice_json,
                                                                           ct_print_advice_html };
    struct ct_survey survey;
    struct ct_counsel counsel = { .survey = &survey, .tolerance = 0.05 };
    struct progress progress = { .start_ns = ct_now_ns(),
                                 .budget_ns = 60 * CT_NS_PER_SECOND,
                                 .site_count = 5 };
    const char *path = NULL;
    int format = 0;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            path = ct_flag_output();
        else if (flag == FLAG_BUDGET)
            progress.budget_ns = ct_flag_seconds("--budget");
        else if (flag == FLAG_TOP)
            progress.site_count = ct_flag_count("--top", 1, MOST_SITES);
        else if (flag == FLAG_TOLERANCE)
            counsel.tolerance = ct_flag_number("--tolerance", 0, 10000) / 100;
        else if (flag == FLAG_FORMAT)
            format = ct_flag_word("--format", formats);
        else
            counsel.shows_all = true;
    }
    ct_expect_operands(argc, argv, 1, 1, "FILE");
    ct_survey(&survey, argv[optind]);
    try_sites(&survey, &counsel, &progress);
    struct ct_output output;
    printers[format](ct_output_begin(&output), &counsel);
    ct_survey_free(&survey);
    return ct_output_finish(&output, path) ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_advise_subcommand = {
    .name = "advise",
    .purpose = "find the best codec and level for each recorded site",
    .main = advise_main,
};
