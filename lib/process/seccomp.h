/*
 * A seccomp filter may kill the host for any system call that doc/hosts.md does not list. So the
 * few others that a call would like to make, such as reading the CPU clock, ask here first.
 */
#ifndef CT_PROCESS_SECCOMP_H
#define CT_PROCESS_SECCOMP_H

#include "base/thread_name.h"
#include "process/process.h"

/* What the library exports as prctl and syscall, to see the host install a filter. */
int ct_libc_prctl(int option, ...);
long ct_libc_syscall(long number, ...);

/* At start-up: whether a filter was inherited, or could be installed without our seeing it. */
void ct_seccomp_detect(void);

/*
 * Around the host's request for a filter, which may apply to every thread at once. Beginning waits
 * for the threads that are making one of our optional calls.
 */
void ct_seccomp_install_begin(void);
void ct_seccomp_install_end(bool installed);

/* Whether the `clock` option and the filters allow the CPU clocks. It may change at any time. */
static inline bool ct_may_read_cpu_clock(void)
{
    uint8_t choice = CT_LOAD(ct_process->clock);
    return choice == CT_CLOCK_AUTO
               ? !ct_process->may_have_unseen_filter && !atomic_load(&ct_process->installed_filters)
               : choice == CT_CLOCK_CPU;
}

/* A CPU clock, or 0 if it may not or cannot be read. */
uint64_t ct_cpu_clock_ns(clockid_t clock);
/* Zeroed memory after start-up, or NULL. An inherited filter allowed it then, and still does. */
void *ct_map_if_allowed(size_t size);

/* ct_stat, or -ENOSYS if the host may have a filter of its own. Start-up made this call too. */
struct stat;
int ct_stat_if_allowed(const char *path, int flags, struct stat *status);
/* Under any filter, the user that the program was started as. */
uid_t ct_effective_user(void);

/* False under a filter of the host's own. Whoever asked for names vouches for an inherited one. */
bool ct_thread_name(char name[CT_THREAD_NAME_SIZE]);

#endif
