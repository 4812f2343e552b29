/*
 * How often data is read. A decompressed frame is traced to the site that compressed it by its
 * format and a hash of its first uncompressed bytes.
 */
#ifndef CT_CLI_ENGINES_ADVICE_READS_H
#define CT_CLI_ENGINES_ADVICE_READS_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cli/engines/advice/site_load.h"
#include "cli/formats/recording/reader.h"

/* Starts zeroed. */
struct ct_reads {
    struct ct_arena arena;
    struct ct_table origins; /* by a frame's hash */
    struct ct_table flows_by_loads;
    struct ct_list flows;
};

/* For each open frame. Starts zeroed. */
struct ct_frame_content {
    XXH64_state_t hash;
    size_t hashed;
    bool is_identified;
    double uncounted_bytes, writer_weight;
    struct ct_flow *flow; /* where its bytes count, if anywhere */
};

/* Takes the recording's current call, which belongs to that frame and that load. */
void ct_reads_add_call(struct ct_reads *reads, struct ct_frame_content *frame,
                       struct ct_site_load *load, const struct ct_recording *recording);

/* Fills in the figures on reads of the loads' sums, once those are scaled, and frees the rest. */
void ct_reads_finish(struct ct_reads *reads);

#endif
