/* Replays a whole recording, with its timing. */
#ifndef CT_CLI_ENGINES_REPLAY_REPLAY_H
#define CT_CLI_ENGINES_REPLAY_REPLAY_H

#include "cli/model/replay.h"

/*
 * `speed` divides the waits between calls, and 0 drops them. `replacement` may be NULL. It ends the
 * command if the file cannot be read. The caller frees the arena of the result's frames.
 */
struct ct_replay_result ct_replay(const char *path, double speed,
                                  const struct ct_algorithm *replacement);

#endif
