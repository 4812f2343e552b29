/* comptrace ctl */
#include <stdio.h>
#include <string.h>

#include "cli/commands/subcommand.h"
#include "cli/engines/live/control.h"
#include "cli/input/load.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"
#include "config/options.h"
#include "profile/profile.h"

enum action { DISABLE, ENABLE, RESET };
static const char *const actions[] = { "disable", "enable", "reset", NULL };

static void print_help(void)
{
    const char *options[CT_SHARED_OPTIONS + 1] = { 0 };
    for (enum ct_option option = 0; option < CT_SHARED_OPTIONS; option++)
        options[option] = ct_options[option].name;
    printf("Usage: comptrace ctl LIVE [NAME [VALUE]]\n"
           "Reads or sets an option of a live file, or reads a statistic. A change reaches\n"
           "every process that uses the file at its next call. With no NAME, lists them all.\n\n"
           "NAME is one of these, or the action enable, disable or reset:\n"
           "  options     %s\n"
           "  statistics  memory, stats.samples, stats.dropped, stats.sites,\n"
           "              stats.site_capacity, stats.TOTAL and stats.CODEC.DIRECTION.TOTAL,\n"
           "              where TOTAL is calls, errors, uncompressed_bytes or\n"
           "              compressed_bytes\n\n"
           "Examples:\n"
           "  comptrace ctl /dev/shm/web.live enable\n"
           "  comptrace ctl /dev/shm/web.live period 100000\n"
           "  comptrace ctl /dev/shm/web.live stats.zlib.compress.calls\n",
           ct_join_words(options, ", ").text);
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
    struct ct_profile profile;
    ct_map_live_file(&profile, argv[optind], action >= 0 || value);
    if (action == RESET)
        ct_profile_reset(&profile);
    else if (action >= 0)
        ct_profile_set_option(&profile, CT_ENABLED, action == ENABLE);
    else if (value)
        ct_set_live_option(&profile, name, value);
    else if (name)
        ct_print_live_value(&profile, name);
    else
        ct_print_live_values(&profile);
    return 0;
}

const struct ct_subcommand ct_ctl_subcommand = {
    .name = "ctl",
    .purpose = "read or set a live file's options and statistics",
    .main = ctl_main,
};
