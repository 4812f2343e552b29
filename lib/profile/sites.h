/* The table of sites: finding a sample's site, adding to it, and reading it back. */
#ifndef CT_PROFILE_SITES_H
#define CT_PROFILE_SITES_H

#include "config/options.h"
#include "profile/figures.h"

/* What makes a site. The mapping holds the four parts in this order, each padded to a word. */
struct ct_site_key {
    struct ct_site_head head;
    const char *program;
    const char *labels;
    const uint64_t *frames; /* see ct_frame_pack */
};

/* Chains the ids of a stack's modules, frame by frame from 0, into the head's `modules_hash`. */
uint64_t ct_chain_module(uint64_t modules_hash, uint64_t module_id);

/* Never 0, which stands for an overflow site. */
uint64_t ct_site_id(const struct ct_site_key *key);

/* What a site had after a sample was added. */
struct ct_site_status {
    uint64_t id; /* 0 if the sample is in no site of its own */
    uint64_t samples, cost;
};

/* Makes the site if need be. A full table gives up a cheap one, to its codec's overflow site. */
struct ct_site_status ct_sites_add(struct ct_profile *profile, const struct ct_site_key *key,
                                   const struct ct_weighted_sample *sample);
/* The same, for a site that had this id. Adds nothing if it is not there now. */
struct ct_site_status ct_sites_add_to(struct ct_profile *profile, uint64_t id,
                                      const struct ct_weighted_sample *sample);
/* Notes that two sites worked on one stream. Either may be missing from the table. */
void ct_sites_link(struct ct_profile *profile, uint64_t id, uint64_t other_id);
void ct_sites_clear(struct ct_profile *profile);

/* A checked copy of a site. Both strings are followed by a NUL. */
struct ct_site_copy {
    uint64_t id, stream_group;
    struct ct_site_head head;
    char program[CT_PROGRAM_SIZE + 1], labels[COMPTRACE_LABEL_BYTES + 2];
    uint64_t frames[CT_STACK_LIMIT];
    struct ct_site_sums figures;
};

struct ct_site_counts {
    uint64_t sites, samples, dropped; /* the dropped ones are among the samples */
};

struct ct_site_counts ct_sites_count(const struct ct_profile *profile);

/* `slot` is below the capacity of `profile->sites`, or below `profile->overflow_count`. */
enum ct_site_state ct_sites_read(const struct ct_profile *profile, size_t slot,
                                 struct ct_site_copy *copy);
enum ct_site_state ct_sites_read_overflow(const struct ct_profile *profile, size_t slot,
                                          struct ct_site_copy *copy);

/* Takes from a copy all that an overflow site does not keep. */
void ct_site_copy_to_overflow(struct ct_site_copy *copy);

#endif
