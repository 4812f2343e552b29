/*
 * Where each thread's labels are kept. Static TLS has no room for them, so a thread takes a record
 * from a pool with its first label, and a pthread key gives it back when the thread ends.
 */
#ifndef CT_PROCESS_LABEL_STORE_H
#define CT_PROCESS_LABEL_STORE_H

#include "process/process.h"

struct ct_labels {
    size_t size;
    char bytes[COMPTRACE_LABEL_BYTES];
};

/* The calling thread's record, or NULL. Without `take`, it is safe inside a call. */
struct ct_labels *ct_own_label_record(bool take);

/* The same in the copy that owns the process's state. A copy that is switched off has no owner. */
static inline struct ct_labels *ct_label_record(bool take)
{
    return ct_process->label_record ? ct_process->label_record(take) : ct_own_label_record(take);
}

/* Never NULL. */
const struct ct_labels *ct_thread_labels(void);

#endif
