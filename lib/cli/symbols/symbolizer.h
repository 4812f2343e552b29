/* Function names, files and lines for frames, from libdw, Go's table and perf maps. */
#ifndef CT_CLI_SYMBOLS_SYMBOLIZER_H
#define CT_CLI_SYMBOLS_SYMBOLIZER_H

#include "cli/symbols/debug_files.h"
#include "snapshot/snapshot.h"

/* A module takes up to three descriptors, and more if its units are split. */
enum { CT_INLINE_LIMIT = 64, CT_OPEN_MODULE_LIMIT = 64 };

/* Starts zeroed, but for `paths`. It keeps the modules open that it has used last. */
struct ct_symbolizer {
    struct ct_search_paths paths;
    struct ct_arena arena;
    struct ct_table by_module, held_modules;
    struct ct_debuginfod debuginfod;
    struct ct_table source_files;
    const void *callbacks;                                /* libdw's */
    struct ct_module_symbols *open[CT_OPEN_MODULE_LIMIT]; /* the latest first */
};

/*
 * Call this before asking for a profile's frames. It looks them up a module at a time, so that each
 * file is read once. False if a perf map that they need is gone or cannot be trusted.
 */
bool ct_symbolizer_prepare(struct ct_symbolizer *symbolizer, const comptrace_snapshot *profile);

/*
 * Finds the functions at a frame, innermost first, and returns their number: several if some were
 * inlined, and 0 if nothing is known beyond what the frame says. `unix_ns` is when its profile
 * ended. The strings last until ct_symbolizer_free.
 */
size_t ct_symbolize(struct ct_symbolizer *symbolizer, const struct ct_frame *frame,
                    uint64_t unix_ns, struct ct_frame found[CT_INLINE_LIMIT]);

/*
 * For a binary that may be deleted or in another mount namespace. `fd` stays the caller's, and open
 * for as long as names are asked for; -1 withdraws it. `root` is that of its process.
 */
void ct_symbolizer_hold(struct ct_symbolizer *symbolizer, const struct comptrace_module *module,
                        int fd, const char *root);

/*
 * A held module's function at a return address, by its symbol table alone, which is much quicker
 * to read than DWARF and needs no server. NULL if it has none.
 */
const char *ct_symbol_at(struct ct_symbolizer *symbolizer, const struct comptrace_module *module,
                         uint64_t offset, bool *is_rust);

/* Whether another build is at the module's path, and no file of the right one was found. */
bool ct_module_is_replaced(struct ct_symbolizer *symbolizer, const struct comptrace_module *module,
                           uint64_t unix_ns);
/* The package that has installed this very build, or NULL. */
const char *ct_module_package(struct ct_symbolizer *symbolizer,
                              const struct comptrace_module *module, uint64_t unix_ns);

/* To save memory. They are opened again when they are needed. */
void ct_symbolizer_close_files(struct ct_symbolizer *symbolizer);

void ct_symbolizer_free(struct ct_symbolizer *symbolizer);

#endif
