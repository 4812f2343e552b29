/* Reading the samples in a live file's ring. */
#ifndef CT_CLI_ENGINES_LIVE_TAIL_H
#define CT_CLI_ENGINES_LIVE_TAIL_H

#include "cli/symbols/symbolizer.h"

/*
 * Prints them on stdout, and with `follow` goes on until a signal. The counts of printed and missed
 * samples go to stderr. False, after an error, if a file or stdout could not be used.
 */
bool ct_tail_samples(const char *live_path, bool follow, struct ct_symbolizer *symbolizer);

#endif
