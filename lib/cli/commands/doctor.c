/* comptrace doctor */
#include <limits.h>
#include <stdlib.h>

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/engines/diagnosis/diagnosis_text.h"
#include "cli/launch/environment.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace doctor [--debug-dir DIR]... PROGRAM|PID\n"
    "Lists each copy of a codec in a program and its libraries, its version, and the\n"
    "door that reaches it, or why none does and what to do. The program is not run.\n"
    "The exit status is 1 if no codec can be seen.\n\n" CT_DEBUG_DIR_HELP "\n"
    "Examples:\n"
    "  comptrace doctor bsdtar\n"
    "  comptrace doctor $(pidof -s nginx)\n";

static int doctor_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG, CT_DEBUG_DIR_FLAG, { 0 } };
    struct ct_search_paths paths = { 0 };
    for (int flag; (flag = ct_next_flag(argc, argv, ":h", flags, help));)
        ct_read_symbol_flag(&paths, flag);
    ct_launch_add_debug_folders(&paths);
    ct_expect_operands(argc, argv, 1, 1, "PROGRAM|PID");
    const char *name = argv[optind];
    char *end;
    long pid = strtol(name, &end, 10);
    struct ct_target target = { 0 };
    const char *cause = !*end && pid > 0 && pid <= INT_MAX ? ct_inspect_process(&target, (pid_t)pid)
                                                           : ct_inspect_program(&target, name);
    if (cause)
        ct_fail("%s: %s", target.script ? target.path : name, cause);
    bool any_is_seen = ct_print_diagnosis(&target);
    ct_arena_free(&target.arena);
    return any_is_seen ? 0 : CT_EXIT_FAILED_CHECK;
}

const struct ct_subcommand ct_doctor_subcommand = {
    .name = "doctor",
    .purpose = "say which of a program's codecs can be seen, and how",
    .main = doctor_main,
};
