/* Decides which of the hosts' calls go into the file, and numbers their frames. */
#ifndef CT_CLI_ENGINES_RECORDER_CALL_SELECTOR_H
#define CT_CLI_ENGINES_RECORDER_CALL_SELECTOR_H

#include "cli/formats/recording/writer.h"

enum { CT_PRIORITY_BUCKETS = 512 };

/* Starts zeroed, but for the first three. */
struct ct_keeper {
    struct ct_record_file file;
    uint64_t max_size;
    bool samples;
    uint64_t reserved; /* of max_size, for the records that are no calls */
    struct ct_losses losses;
    uint64_t received, kept, kept_bytes, frames;
    void *streams;
    struct ct_arena arena;
    struct ct_table frame_sizes; /* by site */
    double threshold;
    uint64_t bytes_by_priority[CT_PRIORITY_BUCKETS];
};

/* The payload follows the call in memory. */
void ct_keeper_offer(struct ct_keeper *keeper, struct ct_recorded_call *call);
void ct_keeper_free(struct ct_keeper *keeper);

#endif
