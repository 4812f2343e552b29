/* What each format of a comparison says alike. */
#ifndef CT_CLI_FORMATS_COMPARISON_WORDS_H
#define CT_CLI_FORMATS_COMPARISON_WORDS_H

#include "cli/model/comparison.h"
#include "cli/support/figures.h"

extern const struct ct_quantity_name {
    const char *key, *name;
    ct_unit_format *format;
} ct_quantities[CT_QUANTITIES];

/* NULL for CT_NO_OBSTACLE. */
extern const char *const ct_obstacle_names[];
/* As --judge takes them. It ends in NULL. */
extern const char *const ct_criterion_names[];

/* "new", "vanished" or "both". */
const char *ct_row_status(const struct ct_comparison_row *row);

/* A fraction, as "-12.5%", or "from 0" if it is not finite. */
struct ct_figure ct_change_figure(double change);

/* Whether its uncompressed bytes differ enough to hide a change in its cost for each byte. */
bool ct_has_other_work(const struct ct_comparison_row *row);

/* One line. The caller frees it. */
char *ct_verdict(const struct ct_comparison *comparison);

#endif
