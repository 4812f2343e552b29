/* The label by which the `threads` option tells sites apart. */
#ifndef CT_PROCESS_THREAD_LABEL_H
#define CT_PROCESS_THREAD_LABEL_H

#include "process/label_store.h"

/* Adds the thread's name, unless the host has used its key or left no room. */
void ct_add_thread_label(struct ct_labels *labels);

#endif
