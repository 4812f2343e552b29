/*
 * libc's prctl and syscall, through which a host or libseccomp installs a filter. Both are passed
 * on unchanged. They are weak, so that a program that links the archive may define its own.
 *
 * A sanitizer calls them before it is ready, and would object to arguments that were never passed.
 */
#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/syscall.h"
#include "loader/dynamic.h"
#include "process/seccomp.h"
#include "process/start.h"

enum { ARGUMENTS = 6, NO_NEXT = 1, LARGEST_ERRNO = 4095 };
enum function { PRCTL, SYSCALL, FUNCTIONS };

/*
 * The definition that we hide: libc's, another preload's, or that of another copy of us, which
 * must see the filter too. NO_NEXT in a static program and in a plugin.
 */
CT_UNSANITIZED static uintptr_t next_definition(enum function function)
{
    static _Atomic uintptr_t known[FUNCTIONS];
    uintptr_t found = CT_LOAD(known[function]);
    if (CT_LIKELY(found))
        return found;
    const struct link_map *map = ct_own_object().map, *last = ct_objects_last_permanent();
    if (map && ct_is_permanent(map))
        while (map != last && !found)
            found = ct_dynamic_lookup(map = map->l_next, function == PRCTL ? "prctl" : "syscall");
    found = found ? found : NO_NEXT;
    CT_STORE(known[function], found);
    return found;
}

/* Libraries probe the kernel with requests that have no program, and so must fail. */
CT_UNSANITIZED static bool asks_for_filter(long number, const long *arguments)
{
    if (number == SYS_prctl)
        return (int)arguments[0] == PR_SET_SECCOMP &&
               (arguments[1] == SECCOMP_MODE_STRICT || arguments[2]);
    return number == SYS_seccomp &&
           ((unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT ||
            ((unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2]));
}

CT_UNSANITIZED static long pass_on(enum function function, long number, const long a[ARGUMENTS])
{
    uintptr_t next = next_definition(function);
    if (next != NO_NEXT)
        return function == PRCTL
                   ? ((__typeof__(prctl) *)next)((int)a[0], a[1], a[2], a[3], a[4])
                   : ((__typeof__(syscall) *)next)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    long result = ct_syscall(number, a);
    if (result >= 0 || result < -LARGEST_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

static CT_NOINLINE long install_filter(enum function function, long number, const long *arguments)
{
    /* While the system calls that these make are still allowed. */
    ct_start();
    next_definition(PRCTL);
    next_definition(SYSCALL);

    ct_seccomp_install_begin();
    long result = pass_on(function, number, arguments);
    /* Other than a listener's descriptor, a positive result is the thread that made TSYNC fail. */
    bool has_listener =
        number == SYS_seccomp && (unsigned)arguments[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER;
    ct_seccomp_install_end(result == 0 || (result > 0 && has_listener));
    return result;
}

CT_UNSANITIZED static long watch(enum function function, long number, const long *arguments)
{
    /* Another library's IFUNC resolver may call before we are relocated and can reach libc. */
    static const volatile void *const volatile self = &self;
    if (CT_UNLIKELY(self != &self)) {
        long result = ct_syscall(number, arguments);
        return result < 0 && result >= -LARGEST_ERRNO ? -1 : result;
    }
    return CT_UNLIKELY(asks_for_filter(number, arguments))
               ? install_filter(function, number, arguments)
               : pass_on(function, number, arguments);
}

CT_UNSANITIZED int ct_libc_prctl(int option, ...)
{
    long arguments[ARGUMENTS] = { option };
    va_list list;
    va_start(list, option);
    for (int i = 1; i < ARGUMENTS - 1; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return (int)watch(PRCTL, SYS_prctl, arguments);
}

CT_UNSANITIZED long ct_libc_syscall(long number, ...)
{
    long arguments[ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return watch(SYSCALL, number, arguments);
}

CT_EXPORT __typeof__(prctl) prctl __attribute__((weak, alias("ct_libc_prctl")));
CT_EXPORT __typeof__(syscall) syscall __attribute__((weak, alias("ct_libc_syscall")));
