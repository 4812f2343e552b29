/* Two copies of the library in one process: see state.h. This file is built once for each. */
#ifndef CT_PROCESS_SECOND_COPY_H
#define CT_PROCESS_SECOND_COPY_H

#include "process/state.h"

/* In the archive: if libcomptrace.so is there too, defers to it and returns true. */
bool ct_join_shared_copy(void);

#endif
