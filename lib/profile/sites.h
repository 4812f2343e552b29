/* The table of sites: finding a sample's site, adding to it, and reading it back. */
#ifndef CT_PROFILE_SITES_H
#define CT_PROFILE_SITES_H

#include "catalog/signatures.h"
#include "comptrace.h"
#include "config/options.h"
#include "profile/layout.h"

enum { CT_PROGRAM_SIZE = 64, CT_STACK_LIMIT = 256 };

/* Live files store an unwinder under other numbers than its option has. */
uint8_t ct_unwinder_to_stored(enum ct_unwinder unwinder);
enum ct_unwinder ct_unwinder_from_stored(uint8_t stored);

struct ct_site_head {
    uint8_t codec, direction, window_log, unwinder;
    int32_t level;
    uint8_t flags, program_size;
    uint16_t workers, labels_size, depth;
};

/* What makes a site. The mapping holds the four parts in this order, each padded to a word. */
struct ct_site_key {
    struct ct_site_head head;
    const char *program;
    const char *labels;
    const uint64_t *frames; /* see ct_frame_pack */
};

/* What one call did. */
struct ct_figures {
    uint64_t uncompressed, compressed, time_ns;
    /* Its part in the site's ratio. One call of a stream is no guide: see doc/sampling.md. */
    uint64_t ratio_uncompressed, ratio_compressed;
    /* The uncompressed size so far of the frame that it produced output for, or 0. */
    uint64_t frame_size;
    bool frame_ended, failed;
};

/* What a sample showed to be wasted. */
struct ct_sample_waste {
    unsigned kinds; /* a bit for each enum ct_finding_kind */
    ct_signatures signature;
    bool cannot_shrink;
    uint64_t bytes, judged_ns, wasted_ns[CT_WASTES];
};

/* Returns the site's id, or 0 if the table was full and the sample went to the overflow site. */
uint64_t ct_sites_add(struct ct_profile *profile, const struct ct_site_key *key,
                      const struct ct_figures *figures, const struct ct_sample_waste *waste,
                      double weight);
/* The same, for a site that had this id. False, adding nothing, if it is not there now. */
bool ct_sites_add_to(struct ct_profile *profile, uint64_t id, const struct ct_site_head *head,
                     const struct ct_figures *figures, const struct ct_sample_waste *waste,
                     double weight);
void ct_sites_clear(struct ct_profile *profile);

struct ct_site_sums {
    uint64_t samples;
    ct_signatures signatures; /* of its wasted inputs */
    double sums[CT_SUM_COUNT];
    double call_sizes[COMPTRACE_SIZE_BUCKETS];
};

/* A checked copy of a site. Both strings are followed by a NUL. */
struct ct_site_copy {
    uint64_t id;
    struct ct_site_head head;
    char program[CT_PROGRAM_SIZE + 1], labels[COMPTRACE_LABEL_BYTES + 2];
    uint64_t frames[CT_STACK_LIMIT];
    struct ct_site_sums figures;
};

enum ct_site_state { CT_SITE_EMPTY, CT_SITE_INTACT, CT_SITE_DAMAGED };

struct ct_site_counts {
    uint64_t sites, samples, dropped; /* the dropped ones are among the samples */
};

struct ct_site_counts ct_sites_count(const struct ct_profile *profile);

/* Slots below this may hold a site. */
size_t ct_sites_used(const struct ct_profile *profile);
enum ct_site_state ct_sites_read(const struct ct_profile *profile, size_t slot,
                                 struct ct_site_copy *copy);
enum ct_site_state ct_sites_read_overflow(const struct ct_profile *profile, unsigned codec,
                                          unsigned direction, struct ct_site_copy *copy);

#endif
