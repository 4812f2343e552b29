/* comptrace save */
#include <limits.h>

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/engines/live/saver.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace save [OPTION]... -o DIR LIVE\n"
    "Saves a live file as a profile in DIR, named after the file and the time. With\n"
    "--every it goes on until a signal ends it, and each profile is what one interval\n"
    "added. Each path is printed.\n\n"
    "  -o DIR             made if it is not there\n"
    "  --every SECONDS    the interval\n"
    "  --keep N           remove all but the newest N profiles of this live file\n" CT_TAG_FLAG_HELP
        CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace save --every 60 --keep 1440 --tag service=web -o saved /dev/shm/web.live\n";

enum { FLAG_EVERY = 0x100, FLAG_KEEP };

static int save_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("every", FLAG_EVERY),
                                           CT_FLAG("keep", FLAG_KEEP),
                                           CT_TAG_FLAG,
                                           CT_SYMBOL_FLAGS,
                                           { 0 } };
    struct ct_saver saver = { 0 };
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            saver.folder = optarg;
        else if (flag == FLAG_EVERY)
            saver.interval_ns = ct_flag_seconds("--every");
        else if (flag == FLAG_KEEP)
            saver.keep_count = ct_flag_count("--keep", 1, INT_MAX);
        else if (!ct_read_tag_flag(&saver.tags, flag))
            ct_read_symbol_flag(&saver.symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 1, saver.folder ? 1 : 0, "-o DIR LIVE");
    saver.live_path = argv[optind];
    bool saved = ct_saver_run(&saver);
    ct_symbolizer_free(&saver.symbolizer);
    return saved ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_save_subcommand = {
    .name = "save",
    .purpose = "save what a live file gains in each interval",
    .main = save_main,
};
