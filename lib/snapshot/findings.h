/* What is worth changing, worked out from the sites' sums. See doc/findings.md. */
#ifndef CT_SNAPSHOT_FINDINGS_H
#define CT_SNAPSHOT_FINDINGS_H

#include "snapshot/summary.h"

enum { CT_EVIDENCE_SIZE = 400 };

struct ct_finding {
    const struct ct_finding_info *kind;
    const char *advice;
    const struct ct_group *row;
    struct comptrace_estimate wasted_ns;
    double share; /* of the row's time or frames */
    char evidence[CT_EVIDENCE_SIZE];
};

/*
 * A list of struct ct_finding in the summary's arena, the largest saving first. `rows` are the
 * summary's, or sums of them.
 */
struct ct_list ct_find_waste(struct ct_summary *summary, const struct ct_list *rows);
/* Orders findings, as for ct_list_sort. */
bool ct_saves_more(const void *finding, const void *other);
/* What they would save together. Time that several of them name counts once. */
double ct_total_saving(const struct ct_list *findings);

#endif
