/* The one order in which the command holds and writes a profile. */
#ifndef CT_CLI_MODEL_ORDER_H
#define CT_CLI_MODEL_ORDER_H

#include "snapshot/snapshot.h"

/*
 * Orders and numbers all that is in a finished snapshot by its content, so that equal profiles are
 * saved as equal bytes. Frames and modules that no site uses are dropped.
 */
void ct_sort_canonically(comptrace_snapshot *snapshot);

#endif
