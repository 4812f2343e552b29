/* One line for each stack, root first, as flame graph tools read it. */
#ifndef CT_CLI_FORMATS_FOLDED_H
#define CT_CLI_FORMATS_FOLDED_H

#include "export/writer.h"
#include "snapshot/snapshot.h"

/* `value` is one of the estimates. Frames of a runtime in a row may be folded into one. */
void ct_write_folded(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                     enum ct_sum value, bool folds_runtime);

#endif
