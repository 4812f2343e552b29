/* comptrace advise */
#include "base/clock.h"
#include "cli/commands/subcommand.h"
#include "cli/engines/advice/advisor.h"
#include "cli/formats/advice.h"
#include "cli/formats/pages/advice_page.h"
#include "cli/support/exit_status.h"
#include "cli/support/flags.h"
#include "cli/support/output.h"

static const char help[] =
    "Usage: comptrace advise [OPTION]... FILE\n"
    "Tries other codecs and levels on the payloads of a recording's busiest sites, and\n"
    "says what a setting, another library or a new format would save in the whole run.\n\n"
    "  --budget SECONDS     about how long to take (default 60)\n"
    "  --top N              the most sites to try in each direction (default 5), of those\n"
    "                       with 1% of the time; like sites count as one\n"
    "  --tolerance PERCENT  extra bytes that are worth a gain in speed (default 5)\n"
    "  --allow FORMATS      the only new formats to try, as in gzip,brotli; `same` for none\n"
    "  --reads N            how often the data is read (default: as in the recording)\n"
    "  --all                text: list every choice, not only the likely ones\n"
    "  --format FORMAT      text (the default), json or html\n"
    "  -o FILE              write to FILE, whole or not at all\n\n"
    "Example:\n"
    "  comptrace advise --budget 20 --allow gzip,brotli comptrace.rec\n";

enum {
    FLAG_BUDGET = 0x100,
    FLAG_TOP,
    FLAG_TOLERANCE,
    FLAG_ALLOW,
    FLAG_READS,
    FLAG_ALL,
    FLAG_FORMAT
};
enum { MAX_SITES = 1000, MAX_READS = 1000000000 };
enum format { TEXT, JSON, HTML };

static int advise_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("budget", FLAG_BUDGET),
                                           CT_FLAG("top", FLAG_TOP),
                                           CT_FLAG("tolerance", FLAG_TOLERANCE),
                                           CT_FLAG("allow", FLAG_ALLOW),
                                           CT_FLAG("reads", FLAG_READS),
                                           CT_SWITCH_FLAG("all", FLAG_ALL),
                                           CT_FLAG("format", FLAG_FORMAT),
                                           { 0 } };
    static const char *const formats[] = { "text", "json", "html", NULL };
    struct ct_advisor_options options = {
        .start_ns = ct_now_ns(),
        .budget_ns = 60 * CT_NS_PER_SECOND,
        .max_sites = 5,
        .wishes = { .tolerance = 0.05, .formats = CT_ALL_FORMATS, .reads = CT_READS_AS_RECORDED }
    };
    bool shows_all = false;
    const char *path = NULL;
    int format = TEXT;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            path = ct_flag_output();
        else if (flag == FLAG_BUDGET)
            options.budget_ns = ct_flag_seconds("--budget");
        else if (flag == FLAG_TOP)
            options.max_sites = ct_flag_count("--top", 1, MAX_SITES);
        else if (flag == FLAG_TOLERANCE)
            options.wishes.tolerance = ct_flag_number("--tolerance", 0, 10000) / 100;
        else if (flag == FLAG_ALLOW)
            options.wishes.formats = ct_parse_formats("--allow", optarg);
        else if (flag == FLAG_READS)
            options.wishes.reads = ct_flag_number("--reads", 0, MAX_READS);
        else if (flag == FLAG_FORMAT)
            format = ct_flag_word("--format", formats);
        else
            shows_all = true;
    }
    ct_expect_operands(argc, argv, 1, 1, "FILE");
    struct ct_workload workload;
    ct_workload_read(&workload, argv[optind]);
    struct ct_advice advice = ct_advise(&workload, &options);
    struct ct_output output;
    FILE *file = ct_output_begin(&output);
    if (format == TEXT)
        ct_print_advice_text(file, &advice, shows_all);
    else
        (format == JSON ? ct_print_advice_json : ct_print_advice_page)(file, &advice);
    ct_workload_free(&workload);
    return ct_output_finish(&output, path) ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_advise_subcommand = {
    .name = "advise",
    .purpose = "find the best codec and level for each recorded site",
    .main = advise_main,
};
