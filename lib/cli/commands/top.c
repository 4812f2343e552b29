/* comptrace top */
#include "cli/engines/live/top.h"
#include "base/clock.h"
#include "cli/commands/filter_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/model/filter.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace top [OPTION]... LIVE\n"
    "Shows a live file's rates for each codec, and its busiest sites. In a terminal it\n"
    "refreshes until q is pressed. Into a pipe it prints one interval.\n\n"
    "  --every SECONDS    the interval (default 1)\n" CT_FILTER_FLAGS_HELP CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace top /dev/shm/web.live\n";

enum { FLAG_EVERY = 0x100 };

static int top_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_FLAG("every", FLAG_EVERY), CT_FILTER_FLAGS, CT_SYMBOL_FLAGS, { 0 }
    };
    struct ct_top top = { .interval_ns = CT_NS_PER_SECOND };
    for (int flag; (flag = ct_next_flag(argc, argv, ":h", flags, help));) {
        if (flag == FLAG_EVERY)
            top.interval_ns = ct_flag_seconds("--every");
        else if (!ct_read_symbol_flag(&top.symbolizer.paths, flag))
            ct_read_filter_flag(&top.filter, flag);
    }
    ct_expect_operands(argc, argv, 1, 1, "LIVE");
    top.live_path = argv[optind];
    bool done = ct_top_run(&top);
    ct_symbolizer_free(&top.symbolizer);
    ct_filter_free(&top.filter);
    return done ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_top_subcommand = {
    .name = "top",
    .purpose = "show a live file's rates and busiest sites",
    .main = top_main,
};
