/* The label by which the `threads` option tells sites apart. */
#ifndef CT_PROCESS_THREAD_LABEL_H
#define CT_PROCESS_THREAD_LABEL_H

#include "process/label_store.h"

/* Unless the host has set that label itself. False if the name is unknown, or has no room. */
bool ct_add_thread_label(struct ct_labels *labels);

#endif
