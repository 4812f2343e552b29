/* Compares two sets of runs, matched by codec and by site. */
#ifndef CT_CLI_ENGINES_COMPARISON_COMPARER_H
#define CT_CLI_ENGINES_COMPARISON_COMPARER_H

#include "cli/model/comparison.h"
#include "cli/symbols/symbolizer.h"

/* Starts zeroed. The arena holds the result too, and is the caller's to free. */
struct ct_comparer {
    struct ct_arena arena;
    struct ct_table rows_by_key;
    struct ct_list rows;
    size_t runs[CT_SIDES];
};

/*
 * Adds a profile, or each one in a folder but `own_output`, as a run. It ends the command if
 * one cannot be read.
 */
void ct_comparer_add_path(struct ct_comparer *comparer, enum ct_side side, char *path,
                          const char *own_output, struct ct_symbolizer *symbolizer);

struct ct_comparison ct_comparer_finish(struct ct_comparer *comparer, double regression_limit);

#endif
