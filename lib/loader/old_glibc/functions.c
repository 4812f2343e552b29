/* Small functions that glibc has gained since 2.28. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/syscall.h"
#include "loader/old_glibc/wrap.h"

CT_WRAP(gettid);
CT_WRAP(stat);
CT_WRAP(lstat);
CT_WRAP(fstat);
CT_WRAP(strerrordesc_np);

pid_t ct_wrap_gettid(void)
{
    return ct_real_gettid ? ct_real_gettid() : (pid_t)CT_SYSCALL(SYS_gettid, 0);
}

static int with_errno(int result)
{
    if (result == 0)
        return 0;
    errno = -result;
    return -1;
}

int ct_wrap_stat(const char *path, struct stat *status)
{
    return ct_real_stat ? ct_real_stat(path, status)
                        : with_errno(ct_stat(AT_FDCWD, path, 0, status));
}

int ct_wrap_lstat(const char *path, struct stat *status)
{
    return ct_real_lstat ? ct_real_lstat(path, status)
                         : with_errno(ct_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, status));
}

int ct_wrap_fstat(int fd, struct stat *status)
{
    return ct_real_fstat ? ct_real_fstat(fd, status) : with_errno(ct_stat(fd, "", 0, status));
}

/* strerror would translate, and may allocate. Every glibc still exports this older table. */
#if defined(__x86_64__)
__asm__(".symver error_texts, sys_errlist@GLIBC_2.12");
#else
__asm__(".symver error_texts, sys_errlist@GLIBC_2.17");
#endif
extern const char *const error_texts[EHWPOISON + 1] __attribute__((visibility("default")));

const char *ct_wrap_strerrordesc_np(int error)
{
    if (ct_real_strerrordesc_np)
        return ct_real_strerrordesc_np(error);
    return error >= 0 && error <= EHWPOISON ? error_texts[error] : NULL;
}

/* From 2.38, the headers rename these to versions that also read binary numbers, as in "0b1". */
#if __GLIBC_PREREQ(2, 38)

#define WRAP_STRTO(name, type)                                                                     \
    __attribute__((visibility("default"))) __typeof__(name) ct_older_##name __asm__(#name);        \
    __typeof__(name) ct_wrap_##name __asm__("__wrap___isoc23_" #name);                             \
    type ct_wrap_##name(const char *text, char **end, int base)                                    \
    {                                                                                              \
        return ct_older_##name(text, end, base);                                                   \
    }

WRAP_STRTO(strtol, long)
WRAP_STRTO(strtoul, unsigned long)
WRAP_STRTO(strtoll, long long)
WRAP_STRTO(strtoull, unsigned long long)

__attribute__((visibility("default"))) __typeof__(vsscanf)
    ct_older_vsscanf __asm__("__isoc99_vsscanf");
__typeof__(sscanf) ct_wrap_sscanf __asm__("__wrap___isoc23_sscanf");

int ct_wrap_sscanf(const char *text, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int matched = ct_older_vsscanf(text, format, list);
    va_end(list);
    return matched;
}

#endif
