/* Makes a recording's calls again, one after the other, and keeps the score. */
#ifndef CT_CLI_ENGINES_REPLAY_PLAYER_H
#define CT_CLI_ENGINES_REPLAY_PLAYER_H

#include "cli/engines/coders/round_trip.h"
#include "cli/formats/recording/reader.h"

/* What became of a frame. Up to CT_LAST_REPLAYED, it is in the scores. */
enum ct_fate {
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
    CT_CANNOT_UNPACK,
    CT_ROUND_TRIP_FAILED,
    CT_FATES
};

struct ct_score {
    uint8_t codec, direction;
    int32_t level; /* as recorded */
    double frames, calls, uncompressed, recorded_bytes, replayed_bytes, recorded_ns, replayed_ns;
};

/* Starts zeroed, but for the first three. */
struct ct_player {
    const struct ct_recorded_call *other; /* the codec and level to use instead, or NULL */
    bool weighs;                          /* count each frame by its weight */
    bool reuses_contexts;
    struct ct_workshop workshop;
    void *streams;
    size_t open_count;
    struct ct_arena arena;
    struct ct_table by_algorithm;
    struct ct_list scores;
    uint64_t fates[CT_FATES];
};

/* Plays the recording's current call. */
void ct_player_play(struct ct_player *player, const struct ct_recording *recording);
/* Closes the frames that are still open. If calls are missing, those may have lost their ends. */
void ct_player_finish(struct ct_player *player, bool calls_are_missing);
void ct_player_free(struct ct_player *player);

#endif
