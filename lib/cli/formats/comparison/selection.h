/* The rows and columns of a comparison that are worth showing, in the text and on the page. */
#ifndef CT_CLI_FORMATS_COMPARISON_SELECTION_H
#define CT_CLI_FORMATS_COMPARISON_SELECTION_H

#include "cli/model/comparison.h"

/* Two changes that differ by less than this say the same. */
#define CT_SAME_CHANGE 0.05

struct ct_comparison_style {
    size_t top; /* the sites shown beside those that changed and are not small; 0 for all */
    bool is_markdown;
    bool has_details; /* each row is a table of its own */
};

struct ct_selection {
    const struct ct_comparison *comparison;
    struct ct_comparison_style style;
    struct ct_list shown; /* rows, in the comparison's order */
    const char *program;  /* if all sites have the same */
    size_t hidden_sites;
    double hidden_ns[CT_SIDES];
    bool shows_work, shows_calls; /* these columns */
};

struct ct_selection ct_select_rows(struct ct_arena *arena, const struct ct_comparison *comparison,
                                   struct ct_comparison_style style);

/* As a site of workers is, when their CPU time is in the calls that gave them work. */
bool ct_is_empty_row(const struct ct_comparison_row *row);

/* It tells the row from the others that are shown. The caller frees it. */
char *ct_row_title(const struct ct_selection *selection, const struct ct_comparison_row *row);

#endif
