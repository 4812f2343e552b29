/* A shared library with no code and no symbols, made without a compiler for its machine. */
#ifndef CT_CLI_LAUNCH_EMPTY_LIBRARY_H
#define CT_CLI_LAUNCH_EMPTY_LIBRARY_H

#include "comptrace.h"

/* `machine` is a little-endian EM_*. `auxiliary` may be NULL. Returns what `write` did. */
int ct_empty_library_write(uint16_t machine, const char *auxiliary, comptrace_write_fn write,
                           void *context);

#endif
