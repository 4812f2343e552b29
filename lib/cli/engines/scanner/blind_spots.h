/* Notes on what a scan may have missed, so that silence is not taken for an all-clear. */
#ifndef CT_CLI_ENGINES_SCANNER_BLIND_SPOTS_H
#define CT_CLI_ENGINES_SCANNER_BLIND_SPOTS_H

#include "cli/engines/scanner/collector.h"
#include "cli/symbols/binary.h"

/* Whether so many samples are more than chance, and a hundredth of the CPU time. */
bool ct_is_worth_a_note(const struct ct_collector *collector, uint64_t samples);

/*
 * A ct_codec_bit for each codec in the file that the library can see, even if it is stripped: by
 * exported names, a debug file or zstd's hooks. `binary` has been read from the file.
 */
uint64_t ct_codecs_within_reach(const comptrace_snapshot *snapshot, const struct ct_code_file *file,
                                struct ct_binary *binary);

/* Busy files that hold a codec without its names, or that could not be read. */
void ct_note_nameless_files(comptrace_snapshot *snapshot, const struct ct_collector *collector);

/* CPU time that no sample stands for, and what was inferred without names. */
void ct_note_gaps(comptrace_snapshot *snapshot, const struct ct_collector *collector);

#endif
