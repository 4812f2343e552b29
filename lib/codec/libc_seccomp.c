/*
 * libc's prctl and syscall, through which a host or libseccomp installs a filter. Both are passed
 * on unchanged. They are weak, so that a program that links the archive may define its own.
 */
#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/syscall.h"
#include "loader/lookup.h"
#include "process/seccomp.h"
#include "process/start.h"

enum { ARGUMENTS = 6, NO_NEXT = 1 };

/* The definition that we hide: libc's or another preload's. NO_NEXT in a static program. */
static uintptr_t next_definition(_Atomic uintptr_t *known, const char *name)
{
    uintptr_t found = CT_LOAD(*known);
    if (CT_UNLIKELY(!found)) {
        const struct link_map *holder;
        found = ct_lookup_after_us(name, &holder);
        found = found ? found : NO_NEXT;
        CT_STORE(*known, found);
    }
    return found;
}

/* libseccomp probes the kernel with requests that have no program, and so must fail. */
static bool installs_filter(long number, const long *arguments)
{
    if (number == SYS_prctl)
        return (int)arguments[0] == PR_SET_SECCOMP;
    return number == SYS_seccomp &&
           ((unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT ||
            ((unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2]));
}

static CT_INLINE long pass_on(bool is_prctl, long number, const long a[ARGUMENTS])
{
    static _Atomic uintptr_t next_prctl, next_syscall;
    uintptr_t next = is_prctl ? next_definition(&next_prctl, "prctl")
                              : next_definition(&next_syscall, "syscall");
    if (next != NO_NEXT)
        return is_prctl ? ((__typeof__(prctl) *)next)((int)a[0], a[1], a[2], a[3], a[4])
                        : ((__typeof__(syscall) *)next)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    long result = ct_syscall(number, a);
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

static CT_INLINE long watch(bool is_prctl, long number, const long arguments[ARGUMENTS])
{
    if (CT_LIKELY(!installs_filter(number, arguments)))
        return pass_on(is_prctl, number, arguments);
    ct_start(); /* while its system calls are still allowed */
    ct_seccomp_install_begin();
    long result = pass_on(is_prctl, number, arguments);
    ct_seccomp_install_end(result >= 0);
    return result;
}

/* A sanitizer calls these before it is ready, and would object to arguments that were never passed.
 */
#define INTERPOSER CT_EXPORT CT_UNSANITIZED __attribute__((weak))

INTERPOSER int prctl(int option, ...)
{
    long arguments[ARGUMENTS] = { option };
    va_list list;
    va_start(list, option);
    for (int i = 1; i < ARGUMENTS - 1; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return (int)watch(true, SYS_prctl, arguments);
}

INTERPOSER long syscall(long sysno, ...)
{
    long arguments[ARGUMENTS];
    va_list list;
    va_start(list, sysno);
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return watch(false, sysno, arguments);
}
