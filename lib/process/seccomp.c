#include "process/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"

#define LONGEST_WAIT_NS CT_NS_PER_SECOND

/* prctl would tell too, but a filter may forbid it. The loader has just opened and read files. */
void ct_seccomp_detect(void)
{
    static const char field[] = "\nSeccomp:\t";
    static char bytes[1024]; /* the stack may be small */
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    ct_process->inherited_filter = fd < 0;
    size_t matched = 0;
    for (ssize_t size;
         fd >= 0 && matched < sizeof field && (size = read(fd, bytes, sizeof bytes)) > 0;) {
        for (ssize_t i = 0; i < size && matched < sizeof field; i++) {
            if (matched == strlen(field))
                ct_process->inherited_filter = bytes[i] != '0';
            matched = matched == strlen(field) || bytes[i] == field[matched] ? matched + 1
                                                                             : bytes[i] == '\n';
        }
    }
    if (fd >= 0)
        close(fd);
}

/* Sequentially consistent, on both sides: either we see the caller, or the caller sees us. */
void ct_seccomp_install_begin(void)
{
    if (atomic_fetch_add(&ct_process->installed_filters, 1))
        return;
    /* It spins, since an inherited filter may forbid yielding. */
    for (uint64_t start = ct_now_ns();
         atomic_load(&ct_process->optional_calls) > 0 && ct_now_ns() - start < LONGEST_WAIT_NS;)
        continue;
}

void ct_seccomp_install_end(bool installed)
{
    if (!installed)
        atomic_fetch_sub(&ct_process->installed_filters, 1);
}

uint64_t ct_cpu_clock_ns(clockid_t clock)
{
    atomic_fetch_add(&ct_process->optional_calls, 1);
    uint64_t now = ct_may_read_cpu_clock() ? ct_clock_ns(clock) : 0;
    atomic_fetch_sub(&ct_process->optional_calls, 1);
    return now;
}

void *ct_map_if_allowed(size_t size)
{
    int saved_errno = errno;
    atomic_fetch_add(&ct_process->optional_calls, 1);
    void *memory = atomic_load(&ct_process->installed_filters) ? NULL : ct_map_private(size);
    atomic_fetch_sub(&ct_process->optional_calls, 1);
    errno = saved_errno;
    return memory;
}
