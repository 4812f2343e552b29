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

struct ct_figure ct_quantity_figure(int quantity, double value);
/* With ? if it is unproven, and ~ if it may be chance. Empty if there is nothing to compare. */
struct ct_figure ct_marked_change(const struct ct_comparison_row *row, int quantity);
/* The change's 95% interval, "exact", or why it was not tested. */
struct ct_figure ct_interval_figure(const struct ct_comparison_row *row, int quantity);
/* Empty if it was not tested. */
struct ct_figure ct_p_value_figure(const struct ct_difference *difference);

/* Whether an unproven change is so large, even less its sampling error, that it seems real. */
bool ct_seems_changed(const struct ct_difference *difference);
/* Whether a change is significant, and large enough for the verdict to have a word for it. */
bool ct_is_proven_change(const struct ct_difference *difference);

const char *ct_row_direction(const struct ct_comparison_row *row);
/*
 * Such as "zstd:3 → lz4:1", "zstd:3+ → lz4:1", or "lz4:1, vanished". In words, a setting reads
 * "zstd level 3". The caller frees it.
 */
char *ct_row_settings(const struct ct_comparison_row *row, bool in_words);

/* Whether its uncompressed bytes differ enough to hide a change in its cost for each byte. */
bool ct_has_other_work(const struct ct_comparison_row *row);

/* One line. The caller frees it. */
char *ct_verdict(const struct ct_comparison *comparison);

#endif
