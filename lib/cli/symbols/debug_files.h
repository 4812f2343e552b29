/* Finding the file that has a module's symbols. */
#ifndef CT_CLI_SYMBOLS_DEBUG_FILES_H
#define CT_CLI_SYMBOLS_DEBUG_FILES_H

#include "cli/symbols/debuginfod.h"
#include "comptrace.h"

enum { CT_DEBUG_DIRECTORY_LIMIT = 16 };

struct ct_search_paths {
    const char *sysroot; /* or NULL */
    const char *debug_directories[CT_DEBUG_DIRECTORY_LIMIT];
    size_t debug_directory_count;
};

static inline const char *ct_sysroot(const struct ct_search_paths *paths)
{
    return paths->sysroot ? paths->sysroot : "";
}

/* What is at a module's path now. */
enum ct_binary_state { CT_BINARY_ABSENT, CT_BINARY_REPLACED, CT_BINARY_SAME };

struct ct_symbol_file {
    int fd;     /* or -1 */
    char *path; /* to be freed */
    enum ct_binary_state binary;
};

/*
 * Opens the module's binary or a separate debug file, whichever tells more. The file has the
 * module's build ID. A module without one is matched only by a binary that agrees with its stamp
 * and was last changed before `unix_ns`, and by the file that this links to. `held_path`,
 * unless it is NULL, is known to lead to the binary. `debuginfod` may be NULL too.
 */
struct ct_symbol_file ct_open_symbol_file(const struct ct_search_paths *paths,
                                          struct ct_debuginfod *debuginfod,
                                          const struct comptrace_module *module, uint64_t unix_ns,
                                          const char *held_path);

/* When the module's binary was last changed, or 0 if it is not there. */
uint64_t ct_binary_change_time(const struct ct_search_paths *paths,
                               const struct comptrace_module *module);

/* To be freed. Follows links as a process inside the root would. */
char *ct_path_under(const char *root, const char *path);
/* For reading, or -1. A profile may name a pipe or a device, and opening those has effects. */
int ct_open_regular_file(const char *path, int flags);

#endif
