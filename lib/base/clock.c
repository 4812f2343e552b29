#include "base/clock.h"

#include "base/compiler.h"
#include "base/syscall.h"

static int ask_kernel(clockid_t clock, struct timespec *now)
{
    return (int)CT_SYSCALL(SYS_clock_gettime, clock, (long)now);
}

CT_HOT_DATA ct_clock_function *_Atomic ct_clock_gettime = ask_kernel;
