/* A site's figures in the mapping: adding a sample to them, moving them, and reading them back. */
#ifndef CT_PROFILE_FIGURES_H
#define CT_PROFILE_FIGURES_H

#include "base/clock.h"
#include "catalog/signatures.h"
#include "profile/layout.h"

/* What one call did. */
struct ct_figures {
    uint64_t uncompressed, compressed;
    struct ct_duration time;
    /* Its part in the site's ratio. One call of a stream is no guide: see doc/sampling.md. */
    uint64_t ratio_uncompressed, ratio_compressed;
    /* The uncompressed size so far of the codec frame that it produced output for, or 0. */
    uint64_t frame_size;
    bool frame_ended, failed;
};

/* What a sample showed to be wasted. Times are CPU time. */
struct ct_sample_waste {
    unsigned kinds; /* a bit for each enum ct_finding_kind */
    ct_signatures signature;
    bool cannot_shrink;
    uint64_t bytes, frame_bytes; /* of its stretch, and for the kinds that count frames */
    uint64_t judged_ns, wasted_ns[CT_WASTES];
};

struct ct_weighted_sample {
    const struct ct_figures *figures;
    const struct ct_sample_waste *waste;
    double weight;
    bool is_call;    /* and not a job of a worker thread */
    uint64_t period; /* in cost mode, or 0 */
};

/* The figures as plain data. */
struct ct_site_sums {
    uint64_t samples;
    uint64_t longest_period;  /* of its samples in cost mode, or 0 */
    ct_signatures signatures; /* of its wasted inputs */
    double sums[CT_SUM_COUNT];
    double call_sizes[COMPTRACE_SIZE_BUCKETS];
};

enum ct_site_state { CT_SITE_EMPTY, CT_SITE_INTACT, CT_SITE_DAMAGED };

void ct_figures_add(struct ct_stored_figures *stored, const struct ct_weighted_sample *sample);
/* Leaves `from` at zero. A sample that is being added meanwhile may be split, but is not lost. */
void ct_figures_move(struct ct_stored_figures *to, struct ct_stored_figures *from);
void ct_figures_clear(struct ct_stored_figures *stored);
enum ct_site_state ct_figures_read(const struct ct_stored_figures *stored,
                                   struct ct_site_sums *copy);

#endif
