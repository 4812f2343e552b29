/* Processes and threads, as /proc tells of them. */
#ifndef CT_CLI_LAUNCH_SCAN_TASKS_H
#define CT_CLI_LAUNCH_SCAN_TASKS_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/thread_name.h"

struct ct_task {
    pid_t id, process, parent;
    uint64_t cpu_ticks, start_unix_ms;
    bool is_zombie, is_of_kernel;
    char name[CT_THREAD_NAME_SIZE];
};

/* Its start, followed by a NUL, or nothing if it cannot be read. Returns the size. */
size_t ct_read_task_file(pid_t id, const char *name, char *text, size_t capacity);
/* The number in a line of its status, such as "Tgid", or -1. */
long ct_task_status(pid_t id, const char *field);
/* False if it has gone. Leaves `process` 0. */
bool ct_read_task(pid_t id, struct ct_task *task);

/* Calls `visit` with each process of the machine, or if `process` is not 0 with its threads. */
void ct_visit_task_ids(pid_t process, void (*visit)(void *context, pid_t id), void *context);

/*
 * A struct ct_task for each thread of a process and its descendants, or for 0 of every process.
 * Ours are left out. Those that have used most CPU time come first.
 */
struct ct_list ct_list_threads(struct ct_arena *arena, pid_t ancestor);

#endif
