/* Two copies of the library in one process: see process.h. This file is built once for each. */
#ifndef CT_PROCESS_SECOND_COPY_H
#define CT_PROCESS_SECOND_COPY_H

#include "process/thread.h"

/* Copies that disagree on this cannot share their state. */
#define CT_STATE_SIZES (sizeof(struct ct_process) << 16 | sizeof(struct ct_thread))

/* What a shared library offers a guest. Returns NULL unless that is of the same release. */
typedef struct ct_process *ct_share_state(const char *version, size_t sizes,
                                          struct ct_thread **thread);

/* If another shared library of ours comes first, becomes its guest and returns true. */
bool ct_join_shared_copy(void);

#endif
