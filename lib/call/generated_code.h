/* Which frames in a JIT's code keep their addresses, for the command to name from a perf map. */
#ifndef CT_CALL_GENERATED_CODE_H
#define CT_CALL_GENERATED_CODE_H

#include "profile/modules.h"

/* This process's /tmp/perf-PID.map. Its number is CT_NO_MODULE while there is none to trust. */
struct ct_held_module ct_perf_map_module(struct ct_profile *profile);

/* False for a new address after too many, since each would make new sites. */
bool ct_admit_generated_address(struct ct_profile *profile, uintptr_t address);

#endif
