/* Notes on what a scan may have missed, so that silence is not taken for an all-clear. */
#ifndef CT_CLI_ENGINES_SCANNER_BLIND_SPOTS_H
#define CT_CLI_ENGINES_SCANNER_BLIND_SPOTS_H

#include "cli/engines/scanner/collector.h"

/* Whether so many samples are more than chance, and a hundredth of the CPU time. */
bool ct_is_worth_a_note(const struct ct_collector *collector, uint64_t samples);

/* Busy files that hold a codec without its names, or that could not be read. */
void ct_note_nameless_files(comptrace_snapshot *snapshot, const struct ct_collector *collector);

/* CPU time that no sample stands for, and what was inferred without names. */
void ct_note_gaps(comptrace_snapshot *snapshot, const struct ct_collector *collector);

#endif
