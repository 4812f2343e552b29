/* comptrace ctl */
#include <stdio.h>
#include <string.h>

#include "cli/commands/subcommand.h"
#include "cli/engines/live/control.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"
#include "cli/support/print.h"
#include "config/options.h"
#include "profile/statistics.h"

enum action { DISABLE, ENABLE, RESET };
static const char *const actions[] = { "disable", "enable", "reset", NULL };

static void print_help(void)
{
    const char *options[CT_SHARED_OPTIONS + 1] = { 0 };
    for (enum ct_option option = 0; option < CT_SHARED_OPTIONS; option++)
        options[option] = ct_options[option].name;
    fputs("Usage: comptrace ctl LIVE [NAME [VALUE]]\n"
          "Reads or sets an option of a live file, or reads a statistic. A change reaches\n"
          "every process that uses the file at its next call. With no NAME, lists them all.\n\n"
          "NAME is one of these:\n",
          stdout);
    ct_print_paragraph(stdout, 2, "Actions: %s", ct_join_words(actions, ", ").text);
    ct_print_paragraph(stdout, 2, "Options: %s, and %s, which cannot be set",
                       ct_join_words(options, ", ").text, ct_options[CT_MEMORY].name);
    ct_print_paragraph(stdout, 2, "Statistics: %sCOUNT, %sTOTAL and %sCODEC.DIRECTION.TOTAL",
                       CT_STATISTIC_PREFIX, CT_STATISTIC_PREFIX, CT_STATISTIC_PREFIX);
    ct_print_paragraph(stdout, 2, "COUNT: %s", ct_join_words(ct_count_names, ", ").text);
    ct_print_paragraph(stdout, 2, "TOTAL: %s", ct_join_words(ct_total_names, ", ").text);
    fputs("\nExamples:\n"
          "  comptrace ctl /dev/shm/web.live enable\n"
          "  comptrace ctl /dev/shm/web.live overhead 0.5\n"
          "  comptrace ctl /dev/shm/web.live period auto\n"
          "  comptrace ctl /dev/shm/web.live stats.zlib.compress.calls\n",
          stdout);
}

static int ctl_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG, { 0 } };
    if (ct_next_flag(argc, argv, "+:h", flags, NULL)) {
        print_help();
        return 0;
    }
    ct_expect_operands(argc, argv, 1, 3, "LIVE [NAME [VALUE]]");
    const char *name = argv[optind + 1], *value = name ? argv[optind + 2] : NULL;
    int action = name ? ct_word_index(actions, name, strlen(name)) : -1;
    if (action >= 0 && value)
        ct_fail("%s takes no value", name);
    struct ct_live_files live;
    if (!ct_live_files_open(&live, argv[optind], action >= 0 || value))
        return CT_EXIT_BAD_INPUT;
    if (action == RESET)
        ct_reset_live_files(&live);
    else if (action >= 0)
        ct_set_live_option(&live, ct_options[CT_ENABLED].name, action == ENABLE ? "1" : "0");
    else if (value)
        ct_set_live_option(&live, name, value);
    else if (name)
        ct_print_live_value(&live, name);
    else
        ct_print_live_values(&live);
    return 0;
}

const struct ct_subcommand ct_ctl_subcommand = {
    .name = "ctl",
    .purpose = "read or set a live file's options and statistics",
    .main = ctl_main,
};
