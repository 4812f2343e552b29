/* What `replay` found, as plain data. A frame here is a codec frame. */
#ifndef CT_CLI_MODEL_REPLAY_H
#define CT_CLI_MODEL_REPLAY_H

#include "base/arena.h"
#include "catalog/codecs.h"
#include "cli/model/losses.h"

struct ct_algorithm {
    uint8_t codec;
    int32_t level;
};

/* What became of a frame. Up to CT_LAST_REPLAYED, it counts in the totals. */
enum ct_replay_outcome {
    CT_SAME_SIZE,
    CT_CHANGED_ON_PURPOSE,
    CT_LACKS_DICTIONARY,
    CT_LACKS_EARLIER_BLOCKS,
    CT_NEVER_ENDED,
    CT_OTHER_SIZE,
    CT_LAST_REPLAYED = CT_OTHER_SIZE,
    CT_HAS_GAP,
    CT_HAS_FAILED,
    CT_HAS_NO_BYTES,
    CT_HAS_NO_CODER,
    CT_CANNOT_DECOMPRESS,
    CT_ROUND_TRIP_FAILED,
    CT_REPLAY_OUTCOMES
};

/* Of the frames that were recorded with one algorithm and direction. */
struct ct_replay_total {
    struct ct_algorithm algorithm;
    uint8_t direction;
    double frames, calls, uncompressed, recorded_bytes, replayed_bytes, recorded_ns, replayed_ns;
    double recorded_cpu_ns, replayed_cpu_ns; /* with that of the codec's own threads */
    bool lacks_recorded_cpu;
};

/* Starts zeroed. */
struct ct_replayed_frames {
    struct ct_arena arena;
    struct ct_list totals; /* struct ct_replay_total */
    uint64_t outcomes[CT_REPLAY_OUTCOMES];
};

struct ct_replay_result {
    const struct ct_algorithm *replacement; /* NULL if the recorded algorithms were used */
    struct ct_replayed_frames frames;
    uint64_t calls, elapsed_ns, peak_bytes;
    /* Whether calls waited for their recorded times, and how late they then started. */
    bool is_paced;
    uint64_t calls_over_1_ms_late, max_late_ns, total_late_ns;
    struct ct_losses losses;
    bool is_cut_off; /* the recording has no end */
};

#endif
