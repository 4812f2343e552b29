#include "cli/launch/scan/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

enum { PATH_SIZE = 64, STAT_SIZE = 1024, STATUS_SIZE = 8192 };
/* The numbers of proc(5), and the kernel's PF_KTHREAD. */
enum { PARENT = 4, FLAGS = 9, USER_TIME = 14, SYSTEM_TIME = 15, START_TIME = 22 };
enum { KERNEL_THREAD = 0x200000 };

size_t ct_read_task_file(pid_t id, const char *name, char *text, size_t capacity)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", id, id, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
    if (fd >= 0)
        close(fd);
    text[CT_MAX(size, 0)] = '\0';
    return (size_t)CT_MAX(size, 0);
}

long ct_task_status(pid_t id, const char *field)
{
    char text[STATUS_SIZE], *start = ct_asprintf("\n%s:", field);
    ct_read_task_file(id, "status", text, sizeof text);
    const char *line = strstr(text, start);
    long number = line ? strtol(line + strlen(start), NULL, 10) : -1;
    free(start);
    return number;
}

bool ct_read_task(pid_t id, struct ct_task *task)
{
    char text[STAT_SIZE];
    ct_read_task_file(id, "stat", text, sizeof text);
    /* The name is in brackets, and may hold anything. The state follows it. */
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || strlen(rest) < sizeof ") R")
        return false;
    *task = (struct ct_task){ .id = id, .is_zombie = rest[2] == 'Z' || rest[2] == 'X' };
    snprintf(task->name, sizeof task->name, "%.*s", (int)(rest - name - 1), name + 1);
    rest += strlen(") R");
    uint64_t fields[START_TIME + 1];
    for (size_t i = PARENT; i <= START_TIME; i++)
        fields[i] = strtoull(rest, &rest, 10);
    task->parent = (pid_t)fields[PARENT];
    task->is_of_kernel = fields[FLAGS] & KERNEL_THREAD;
    task->cpu_ticks = fields[USER_TIME] + fields[SYSTEM_TIME];
    task->start_unix_ms = (ct_unix_ns() - ct_clock_ns(CLOCK_BOOTTIME)) / CT_NS_PER_MS +
                          fields[START_TIME] * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
    return true;
}

void ct_visit_task_ids(pid_t process, void (*visit)(void *context, pid_t id), void *context)
{
    char path[PATH_SIZE] = "/proc";
    if (process)
        snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            visit(context, id);
    }
    if (folder)
        closedir(folder);
}

struct listing {
    struct ct_arena *arena;
    struct ct_list tasks;
    pid_t process;
};

static void add_task(void *context, pid_t id)
{
    struct listing *listing = context;
    struct ct_task *task = ct_alloc(listing->arena, sizeof *task);
    if (id == getpid() || !ct_read_task(id, task) || task->is_of_kernel)
        return;
    task->process = listing->process;
    /* A process may have other threads after its first has ended. */
    if (!listing->process || !task->is_zombie)
        ct_append(listing->arena, &listing->tasks, task);
}

static bool is_busier(const void *task, const void *other)
{
    return ((const struct ct_task *)task)->cpu_ticks > ((const struct ct_task *)other)->cpu_ticks;
}

struct ct_list ct_list_threads(struct ct_arena *arena, pid_t ancestor)
{
    struct listing processes = { .arena = arena }, threads = processes;
    ct_visit_task_ids(0, add_task, &processes);
    struct ct_table family = { 0 };
    for (size_t known = SIZE_MAX; known != family.count;) {
        known = family.count;
        for (size_t i = 0; i < processes.tasks.count; i++) {
            const struct ct_task *each = processes.tasks.items[i];
            if (ct_table_find(&family, &each->id, sizeof each->id) ||
                (ancestor && each->id != ancestor &&
                 !ct_table_find(&family, &each->parent, sizeof each->parent)))
                continue;
            ct_intern(arena, &family, &each->id, sizeof each->id);
            threads.process = each->id;
            ct_visit_task_ids(each->id, add_task, &threads);
        }
    }
    ct_list_sort(arena, &threads.tasks, is_busier);
    return threads.tasks;
}
