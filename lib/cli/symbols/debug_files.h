/* Finding the file that has a module's symbols, on this machine and without the network. */
#ifndef CT_CLI_SYMBOLS_DEBUG_FILES_H
#define CT_CLI_SYMBOLS_DEBUG_FILES_H

#include "comptrace.h"

enum { CT_DEBUG_DIRECTORY_LIMIT = 16 };

struct ct_search_paths {
    const char *sysroot; /* or NULL */
    const char *debug_directories[CT_DEBUG_DIRECTORY_LIMIT];
    size_t debug_directory_count;
};

/*
 * Opens the module's binary or a separate debug file, whichever tells more, and returns the
 * descriptor or -1. The file has the module's build ID. A module without one is matched only by a
 * binary without one, last changed before `unix_ns`. `*is_other_build` is set if only another build
 * was found.
 */
int ct_open_symbol_file(const struct ct_search_paths *paths, const struct comptrace_module *module,
                        uint64_t unix_ns, char **path, bool *is_other_build);

/* When the module's binary was last changed, or 0 if it is not there. */
uint64_t ct_binary_change_time(const struct ct_search_paths *paths,
                               const struct comptrace_module *module);

#endif
