/* Decides which of the hosts' calls go into the file, and numbers their codec frames. */
#ifndef CT_CLI_ENGINES_RECORDER_CALL_SELECTOR_H
#define CT_CLI_ENGINES_RECORDER_CALL_SELECTOR_H

#include "cli/formats/recording/supplements.h"
#include "cli/formats/recording/writer.h"

enum { CT_PRIORITY_BUCKETS = 512 };

/* Starts zeroed, but for the first four. */
struct ct_call_selector {
    struct ct_record_file file;
    uint64_t max_size;
    bool is_sampling;
    uint64_t reserved; /* of max_size, for the records other than calls */
    struct ct_losses losses;
    uint64_t received, kept, kept_bytes, frames;
    void *streams;
    struct ct_arena arena;
    struct ct_table frame_sizes; /* of each site's last stream */
    /* Without sampling they are written at once, and only their ids are kept here. */
    struct ct_supplements supplements;
    uint64_t rewrites; /* of the file */
    double threshold;
    uint64_t bytes_by_priority[CT_PRIORITY_BUCKETS];
};

/* The payload follows the call in memory. */
void ct_call_selector_offer(struct ct_call_selector *selector, struct ct_recorded_call *call);
void ct_call_selector_supplement(struct ct_call_selector *selector, uint64_t id, const void *bytes,
                                 size_t size);
void ct_call_selector_free(struct ct_call_selector *selector);

#endif
