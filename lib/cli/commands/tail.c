/* comptrace tail */
#include "cli/engines/live/tail.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace tail [OPTION]... LIVE\n"
    "Prints the samples in a live file's ring, oldest first, as JSON Lines. The number\n"
    "that were overwritten before they could be read goes to stderr.\n\n"
    "  -f, --follow       go on with new samples, until a signal ends it\n" CT_SYMBOL_FLAGS_HELP
    "\n"
    "Example:\n"
    "  comptrace tail -f /dev/shm/web.live | jq 'select(.cpu_ns > 1e6)'\n";

static int tail_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_SWITCH_FLAG("follow", 'f'), CT_SYMBOL_FLAGS, { 0 }
    };
    struct ct_symbolizer symbolizer = { 0 };
    bool follow = false;
    for (int flag; (flag = ct_next_flag(argc, argv, ":hf", flags, help));) {
        if (flag == 'f')
            follow = true;
        else
            ct_read_symbol_flag(&symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 1, 1, "LIVE");
    bool done = ct_tail_samples(argv[optind], follow, &symbolizer);
    ct_symbolizer_free(&symbolizer);
    return done ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_tail_subcommand = {
    .name = "tail",
    .purpose = "print a live file's recent samples as JSON Lines",
    .main = tail_main,
};
