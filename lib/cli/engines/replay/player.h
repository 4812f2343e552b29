/* Makes recorded calls again, one after the other, and adds up each codec frame's result. */
#ifndef CT_CLI_ENGINES_REPLAY_PLAYER_H
#define CT_CLI_ENGINES_REPLAY_PLAYER_H

#include "cli/engines/coders/coder_cache.h"
#include "cli/formats/recording/reader.h"
#include "cli/model/replay.h"

/* Starts zeroed, but for the first three. */
struct ct_player {
    const struct ct_algorithm *replacement; /* to use instead of the recorded one, or NULL */
    bool uses_weights;                      /* count each frame by its sampling weight */
    bool reuses_contexts;                   /* even where the recorded program did not */
    struct ct_replayed_frames frames;
    struct ct_table totals_by_algorithm; /* in the arena of `frames` */
    struct ct_coder_cache cache;
    void *streams;
    size_t open_count;
    void *chains; /* of linked blocks, in a map like that of the streams */
    size_t chain_count;
};

/* Plays the recording's current call. */
void ct_player_play(struct ct_player *player, const struct ct_recording *recording);
/* Closes the frames that are still open. If calls are missing, those may have lost their ends. */
void ct_player_finish(struct ct_player *player, bool calls_are_missing);
void ct_player_free(struct ct_player *player);

#endif
