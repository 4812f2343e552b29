#include "process/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "base/syscall.h"
#include "loader/dynamic.h"
#include "loader/identify.h"

#define LONGEST_WAIT_NS CT_NS_PER_SECOND

/* prctl would tell too, but a filter may forbid it. The loader has just opened and read files. */
static bool may_have_inherited_filter(void)
{
    static const char field[] = "\nSeccomp:\t";
    static char bytes[1024]; /* the stack may be small */
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    char mode = '\0';
    size_t matched = 0;
    for (ssize_t size; matched < sizeof field && (size = read(fd, bytes, sizeof bytes)) > 0;) {
        for (ssize_t i = 0; i < size && matched < sizeof field; i++) {
            if (matched == strlen(field))
                mode = bytes[i];
            matched = matched == strlen(field) || bytes[i] == field[matched] ? matched + 1
                                                                             : bytes[i] == '\n';
        }
    }
    close(fd);
    return mode != '0';
}

/*
 * Whether calls to one of libc's functions come to us. Not if we were loaded after libc, or if the
 * program has its own. Another preload, or copy of us, is trusted to pass calls on.
 */
static bool intercepts(const char *name, uintptr_t ours, uintptr_t linked)
{
    const struct link_map *first = ct_objects_first();
    if (first && !ct_is_main_program(first)) /* dlmopen */
        return false;
    for (const struct link_map *map = first; map; map = ct_objects_next(map)) {
        uintptr_t found = ct_dynamic_lookup(map, name);
        if (found && (found == ours || ct_dynamic_lookup(map, "gnu_get_libc_version") ||
                      (map == first && !ct_is_our_definition(map, name))))
            return found == ours;
    }
    return linked == ours; /* a static program */
}

void ct_seccomp_detect(void)
{
    /* Setting `clock` spares a host whose filter forbids even this. */
    ct_process->sees_new_filters =
        CT_LOAD(ct_process->clock) == CT_CLOCK_AUTO &&
        intercepts("prctl", (uintptr_t)ct_libc_prctl, (uintptr_t)prctl) &&
        intercepts("syscall", (uintptr_t)ct_libc_syscall, (uintptr_t)syscall);
    ct_process->may_have_unseen_filter =
        !ct_process->sees_new_filters || may_have_inherited_filter();
}

/* Sequentially consistent, on both sides: either we see the caller, or the caller sees us. */
void ct_seccomp_install_begin(void)
{
    atomic_fetch_add(&ct_process->installed_filters, 1);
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

static bool has_no_own_filter(void)
{
    return CT_LOAD(ct_process->clock) == CT_CLOCK_AUTO && ct_process->sees_new_filters &&
           !atomic_load(&ct_process->installed_filters);
}

int ct_stat_if_allowed(const char *path, int flags, struct stat *status)
{
    atomic_fetch_add(&ct_process->optional_calls, 1);
    int error = has_no_own_filter() ? ct_stat(AT_FDCWD, path, flags, status) : -ENOSYS;
    atomic_fetch_sub(&ct_process->optional_calls, 1);
    return error;
}

uid_t ct_effective_user(void)
{
    atomic_fetch_add(&ct_process->optional_calls, 1);
    long user = has_no_own_filter() && !ct_process->may_have_unseen_filter
                    ? CT_SYSCALL(SYS_geteuid, 0)
                    : (long)getauxval(AT_EUID);
    atomic_fetch_sub(&ct_process->optional_calls, 1);
    return (uid_t)user;
}

bool ct_thread_name(char name[CT_THREAD_NAME_SIZE])
{
    atomic_fetch_add(&ct_process->optional_calls, 1);
    bool is_read = !atomic_load(&ct_process->installed_filters) &&
                   CT_SYSCALL(SYS_prctl, PR_GET_NAME, (long)name) == 0;
    atomic_fetch_sub(&ct_process->optional_calls, 1);
    return is_read;
}
