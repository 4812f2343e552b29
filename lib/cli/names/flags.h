/* --debug-dir and --sysroot, for the subcommands that name frames. */
#ifndef CT_CLI_NAMES_FLAGS_H
#define CT_CLI_NAMES_FLAGS_H

#include <getopt.h>

#include "cli/names/files.h"

enum { CT_FLAG_DEBUG_DIR = 0x1000, CT_FLAG_SYSROOT };

#define CT_DEBUG_DIR_FLAG                                                                          \
    {                                                                                              \
        "debug-dir", required_argument, NULL, CT_FLAG_DEBUG_DIR                                    \
    }
#define CT_SYSROOT_FLAG                                                                            \
    {                                                                                              \
        "sysroot", required_argument, NULL, CT_FLAG_SYSROOT                                        \
    }
#define CT_NAME_FLAGS_HELP                                                                         \
    "  --debug-dir DIR    also look here for debug files; may be repeated\n"                       \
    "  --sysroot DIR      the profiled program's root directory, as for a container\n"

/* Applies one of the two, or complains and returns false. */
bool ct_take_name_flag(struct ct_search_paths *paths, int flag, const char *directory);

#endif
