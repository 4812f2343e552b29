/* Its IFUNC resolver makes a system call while the loader has yet to relocate any preload. */
#include "../host.h"

#include <sys/syscall.h>

static long process_id, failure;

static bool was_answered(void)
{
    return process_id == getpid() && failure == -1;
}

__attribute__((used)) static bool (*resolve(void))(void)
{
    process_id = syscall(SYS_getpid);
    failure = syscall(SYS_close, -1);
    return was_answered;
}

static bool resolved(void) __attribute__((ifunc("resolve")));

__attribute__((constructor)) static void check(void)
{
    CHECK(resolved());
}
