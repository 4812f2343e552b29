/* The labels by which the `threads` and `processes` options tell sites apart. */
#ifndef CT_PROCESS_TASK_LABELS_H
#define CT_PROCESS_TASK_LABELS_H

#include "process/label_store.h"

/* Neither replaces a label that the host has set. False if the value is unknown, or has no room. */
bool ct_add_thread_label(struct ct_labels *labels);
bool ct_add_pid_label(struct ct_labels *labels);

#endif
