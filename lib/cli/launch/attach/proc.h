/* The small files of /proc. A thread's id leads to them as a process's does. */
#ifndef CT_CLI_LAUNCH_ATTACH_PROC_H
#define CT_CLI_LAUNCH_ATTACH_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct ct_proc_path {
    char text[96];
};

struct ct_proc_path ct_proc_path(pid_t id, const char *name);
/* Returns its size, or 0. A NUL follows. */
size_t ct_read_small_file(const char *path, char *bytes, size_t capacity);

struct ct_ids {
    pid_t *ids; /* to be freed */
    size_t count;
};

struct ct_ids ct_list_tasks(pid_t pid);
/* Parents come before their children. This command and what it has started are left out. */
struct ct_ids ct_list_descendants(pid_t pid);

struct ct_task_status {
    char name[16], state;
    pid_t process, tracer;
    uid_t user; /* the one that opens files, as is the group */
    gid_t group;
    uint64_t pending, blocked, ignored, caught; /* a bit for each signal, from 1 */
    int seccomp_mode;
    bool has_shadow_stack;
};

bool ct_read_task_status(pid_t id, struct ct_task_status *status);

static inline bool ct_has_ended(const struct ct_task_status *status)
{
    return status->state == 'Z' || status->state == 'X';
}

static inline uint64_t ct_signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

struct ct_process_times {
    pid_t parent;
    uint64_t started_unix_ns;
    uint64_t children_cpu_ns; /* of those that it has waited for */
};

bool ct_read_process_times(pid_t pid, struct ct_process_times *times);

/* A thread that is asleep in the kernel. `number` is -1 if that is for no system call. */
struct ct_sleep {
    long number;
    uint64_t arguments[3], sp, pc;
};

bool ct_read_sleep(pid_t id, struct ct_sleep *sleep);

#endif
