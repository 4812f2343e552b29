/* Choosing a codec and a level other than the recorded ones. */
#ifndef CT_CLI_ENGINES_CODERS_ALGORITHM_H
#define CT_CLI_ENGINES_CODERS_ALGORITHM_H

#include "cli/engines/coders/coder.h"
#include "cli/formats/recording/supplements.h"
#include "cli/model/replay.h"

/* Reads "zstd:3", or "zstd" for the default level, or ends the command with an error on `flag`. */
struct ct_algorithm ct_parse_algorithm(const char *flag, const char *text);

/* The framing stays if the codec does, and among the codecs that write deflate. */
struct ct_coder_settings ct_settings_with(struct ct_coder_settings settings, unsigned codec,
                                          int32_t level);
/* To imitate the call. They point into `supplements`, which may be NULL. */
struct ct_coder_settings ct_settings_of(const struct ct_recorded_call *call,
                                        struct ct_supplements *supplements);

#endif
