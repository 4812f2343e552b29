/* Function names, files and lines for frames, from libdw. */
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
    struct ct_table by_module;
    struct ct_list modules; /* the values of `by_module` */
    struct ct_table source_files;
    const void *callbacks;                                /* libdw's */
    struct ct_module_symbols *open[CT_OPEN_MODULE_LIMIT]; /* the latest first */
};

/*
 * Finds the functions at a frame, innermost first, and returns their number: several if some were
 * inlined, and 0 if nothing is known beyond what the frame says. `unix_ns` is when its profile
 * ended. The strings last until ct_symbolizer_free.
 */
size_t ct_symbolize(struct ct_symbolizer *symbolizer, const struct ct_frame *frame,
                    uint64_t unix_ns, struct ct_frame found[CT_INLINE_LIMIT]);

/* Adds a note for each binary that has changed since it was profiled. */
void ct_symbolizer_add_notes(const struct ct_symbolizer *symbolizer, comptrace_snapshot *snapshot);
void ct_symbolizer_free(struct ct_symbolizer *symbolizer);

#endif
