/* What the summary and the pages open with: which lines cost most, and what to change there. */
#ifndef CT_SNAPSHOT_ANSWER_H
#define CT_SNAPSHOT_ANSWER_H

#include "snapshot/findings.h"

/* Fixes that save less than this share of all CPU time are not worth a user's while. */
#define CT_LEAST_WORTHWHILE_SHARE 0.001

/*
 * The rows of one program and setting that have the same frames near the codec. They may differ in
 * frames further out, in labels and in their window.
 */
struct ct_answer_entry {
    struct ct_group group; /* with the properties of its costliest row */
    struct ct_list rows;   /* struct ct_group of the summary, costliest first */
    /*
     * Any may be NULL. The title is that of title.h. `unnamed` is code of the user's that it calls
     * on the way to the codec; only without that is there a `caller`, of the title.
     */
    const struct comptrace_frame *unnamed, *title, *caller;
    uint64_t title_hash;    /* equal where titles read the same */
    uint64_t shared_labels; /* a bit for each of the group's labels that all the rows have */
};

struct ct_answer {
    struct ct_list entries;  /* struct ct_answer_entry, costliest first */
    struct ct_list findings; /* struct ct_finding, the largest first; each `row` is an entry */
    double saving_ns;        /* of all the findings together */
    bool is_worth_fixing;
    bool has_spread_waste; /* a finding that none of its entry's rows is large enough to have */
};

/* In the summary's arena, which tells if memory ran out. */
struct ct_answer ct_find_answer(struct ct_summary *summary);

/* As a share of the CPU time of what was profiled, or 0 if that cannot be told. */
double ct_share_of_all_cpu(const struct ct_summary *summary, double cpu_ns);

#endif
