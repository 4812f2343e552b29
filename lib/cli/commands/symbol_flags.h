/* --debug-dir and --sysroot, for the subcommands that symbolize stacks. */
#ifndef CT_CLI_COMMANDS_SYMBOL_FLAGS_H
#define CT_CLI_COMMANDS_SYMBOL_FLAGS_H

#include "cli/support/flags.h"
#include "cli/symbols/debug_files.h"

enum { CT_FLAG_DEBUG_DIR = 0x1000, CT_FLAG_SYSROOT };

#define CT_DEBUG_DIR_FLAG CT_FLAG("debug-dir", CT_FLAG_DEBUG_DIR)
#define CT_DEBUG_DIR_HELP "  --debug-dir DIR    also look here for debug files; may be repeated\n"
#define CT_SYMBOL_FLAGS CT_DEBUG_DIR_FLAG, CT_FLAG("sysroot", CT_FLAG_SYSROOT)
#define CT_SYMBOL_FLAGS_HELP                                                                       \
    CT_DEBUG_DIR_HELP                                                                              \
    "  --sysroot DIR      the profiled program's root directory, as for a container\n"

/* Applies the flag if it is one of the two, and says whether it was. */
bool ct_read_symbol_flag(struct ct_search_paths *paths, int flag);

#endif
