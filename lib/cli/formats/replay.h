/* A replay's result as text or JSON. */
#ifndef CT_CLI_FORMATS_REPLAY_H
#define CT_CLI_FORMATS_REPLAY_H

#include <stdio.h>

#include "cli/model/replay.h"

void ct_print_replay_text(FILE *file, const struct ct_replay_result *result);
void ct_print_replay_json(FILE *file, const struct ct_replay_result *result);

#endif
