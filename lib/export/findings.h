/* What is worth changing, worked out from the sites' sums. See doc/findings.md. */
#ifndef CT_EXPORT_FINDINGS_H
#define CT_EXPORT_FINDINGS_H

#include "export/summary.h"

enum { CT_EVIDENCE_SIZE = 400 };

struct ct_finding {
    const char *kind, *advice;
    const struct ct_group *row;
    struct comptrace_estimate wasted_ns;
    bool is_upper_bound;
    double share; /* of the row's time or frames */
    char evidence[CT_EVIDENCE_SIZE];
};

/* By enum ct_waste; NULL. */
extern const char *const ct_waste_names[];

/* A list of struct ct_finding in the summary's arena, the largest saving first. */
struct ct_list ct_find_waste(struct ct_summary *summary);

#endif
