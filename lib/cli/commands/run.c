/* comptrace run */
#include <stdio.h>

#include "cli/commands/option_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/engines/profiler/profiler.h"
#include "cli/launch/environment.h"
#include "cli/support/messages.h"

static void print_help(void)
{
    fputs("Usage: comptrace run [OPTION]... -- COMMAND [ARGUMENT]...\n"
          "Profiles a command and all that it starts, saves the profile, and prints a\n"
          "summary on stderr. The command keeps its stdio, signals and exit status.\n\n",
          stdout);
    ct_print_option_help(ct_profiling_defaults);
    fputs(CT_TAG_FLAG_HELP CT_SYMBOL_FLAGS_HELP
          "\n"
          "Example:\n"
          "  comptrace run -- bsdtar --zstd -cf include.tar.zst /usr/include\n",
          stdout);
}

static int run_main(int argc, char **argv)
{
    struct option flags[] = {
        [CT_OPTION_COUNT] = CT_HELP_FLAG, CT_TAG_FLAG, CT_SYMBOL_FLAGS, { 0 }
    };
    ct_make_option_flags(flags);
    struct ct_config config;
    ct_config_init(&config);
    struct ct_symbolizer symbolizer = { 0 };
    struct ct_tags tags = { 0 };
    bool wants_help = false;
    for (int flag; (flag = ct_next_flag(argc, argv, "+:ho:", flags, NULL));) {
        if (flag == 'h')
            wants_help = true;
        else if (!ct_read_symbol_flag(&symbolizer.paths, flag) && !ct_read_tag_flag(&tags, flag))
            ct_read_option_flag(&config, flag);
    }
    if (wants_help) {
        print_help();
        return 0;
    }
    if (!ct_complete_profiling_config(&config))
        return CT_EXIT_BAD_INPUT;
    if (optind == argc)
        ct_fail("no command was given; try `comptrace run -- COMMAND`");
    ct_launch_add_debug_folders(&symbolizer.paths);
    int status = ct_profile_command(argv + optind, &config, &tags, &symbolizer);
    ct_symbolizer_free(&symbolizer);
    return status;
}

const struct ct_subcommand ct_run_subcommand = {
    .name = "run",
    .purpose = "profile a command and all that it starts",
    .main = run_main,
};
