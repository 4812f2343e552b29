/* comptrace scan */
#include <limits.h>
#include <unistd.h>

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/engines/scanner/scanner.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace scan [OPTION]... (--pid PID | --all | -- COMMAND...)\n"
    "Finds who compresses, and how much CPU time it takes, by sampling from outside.\n"
    "Nothing is loaded into any process. It ends on Ctrl-C, or with what it watches,\n"
    "saves the profile, and prints a summary on stderr.\n\n"
    "  --pid PID          a running process and its descendants\n"
    "  --all              every process that you may watch\n"
    "  --duration SECONDS end after so long; a command is left running\n"
    "  -o FILE            where to save it (default comptrace.json)\n" CT_TAG_FLAG_HELP
        CT_SYMBOL_FLAGS_HELP "\n"
    "Examples:\n"
    "  sudo comptrace scan --all --duration 10\n"
    "  comptrace scan -- tar -czf include.tar.gz /usr/include\n";

enum { FLAG_PID = 0x100, FLAG_ALL, FLAG_DURATION };

static int scan_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("pid", FLAG_PID),
                                           CT_SWITCH_FLAG("all", FLAG_ALL),
                                           CT_FLAG("duration", FLAG_DURATION),
                                           CT_TAG_FLAG,
                                           CT_SYMBOL_FLAGS,
                                           { 0 } };
    struct ct_scan_request request = { .output = "comptrace.json" };
    int subjects = 0;
    for (int flag; (flag = ct_next_flag(argc, argv, "+:ho:", flags, help));) {
        subjects += flag == FLAG_PID || flag == FLAG_ALL;
        if (flag == 'o')
            request.output = optarg;
        else if (flag == FLAG_PID)
            request.pid = (pid_t)ct_flag_count("--pid", 1, INT_MAX);
        else if (flag == FLAG_DURATION)
            request.duration_ns = ct_flag_seconds("--duration");
        else if (!ct_read_tag_flag(&request.tags, flag))
            ct_read_symbol_flag(&request.symbolizer.paths, flag);
    }
    if (subjects + (optind < argc) != 1)
        ct_fail("give one of --pid PID, --all and -- COMMAND; see `comptrace scan --help`");
    if (!*request.output)
        ct_fail("-o needs the name of a file");
    request.command = optind < argc ? argv + optind : NULL;
    int status = ct_scan(&request);
    ct_symbolizer_free(&request.symbolizer);
    return status;
}

const struct ct_subcommand ct_scan_subcommand = {
    .name = "scan",
    .purpose = "find who compresses and how much CPU it takes, from outside",
    .main = scan_main,
};
