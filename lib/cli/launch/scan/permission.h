/* What the kernel lets us sample, and what would change its mind. */
#ifndef CT_CLI_LAUNCH_SCAN_PERMISSION_H
#define CT_CLI_LAUNCH_SCAN_PERMISSION_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
enum { CT_FORMAT_LOST = 1 << 4 };

/* Returns a descriptor or -errno. */
int ct_perf_event_open(struct perf_event_attr *attributes, pid_t thread, int cpu);

struct ct_permission {
    int error; /* 0, or the -errno with which even our own thread was refused */
    bool samples_kernel, samples_whole_cpus, counts_lost_records;
};

struct ct_permission ct_find_permission(void);

#define CT_LOCKED_MEMORY_LIMITS "`ulimit -l` or kernel.perf_event_mlock_kb, or give CAP_IPC_LOCK"

/* Both give a sentence to be freed, with what would help. -ENOBUFS is for locked memory. */
char *ct_explain_refusal(int error);
char *ct_explain_refused_process(int error, pid_t pid);

#endif
