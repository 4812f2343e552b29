/* Telling the user which names a profile lacks, and how to get them. */
#ifndef CT_CLI_MODEL_MISSING_NAMES_H
#define CT_CLI_MODEL_MISSING_NAMES_H

#include "cli/symbols/symbolizer.h"

/* Both take a finished profile that the symbolizer has named. */

/* Notes what kept names out: a replaced binary, or a node that wrote no perf map. */
void ct_note_missing_names(comptrace_snapshot *profile, struct ct_symbolizer *symbolizer);

/* Adds a note on where to get debug files. It is for this machine, so it is not to be saved. */
void ct_advise_on_debug_files(comptrace_snapshot *profile, struct ct_symbolizer *symbolizer);
bool ct_is_advice_on_debug_files(const char *note);

#endif
