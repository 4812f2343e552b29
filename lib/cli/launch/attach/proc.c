#include "cli/launch/attach/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/support/memory.h"

struct ct_proc_path ct_proc_path(pid_t id, const char *name)
{
    struct ct_proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", id, name);
    return path;
}

size_t ct_read_small_file(const char *path, char *bytes, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, bytes, capacity - 1);
    size_t size = got > 0 ? (size_t)got : 0;
    if (fd >= 0)
        close(fd);
    bytes[size] = '\0';
    return size;
}

static void add_id(struct ct_ids *list, pid_t id)
{
    if (!(list->count & (list->count - 1)))
        list->ids = ct_check_alloc(reallocarray(list->ids, 2 * list->count + 1, sizeof id));
    list->ids[list->count++] = id;
}

static struct ct_ids list_numbers(const char *path)
{
    struct ct_ids list = { 0 };
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            add_id(&list, id);
    }
    if (folder)
        closedir(folder);
    return list;
}

struct ct_ids ct_list_tasks(pid_t pid)
{
    return list_numbers(ct_proc_path(pid, "task").text);
}

/* Not every kernel has the files that list a thread's children. */
struct ct_ids ct_list_descendants(pid_t pid)
{
    struct ct_ids all = list_numbers("/proc"), found = { 0 };
    pid_t *parents = ct_check_alloc(calloc(all.count + 1, sizeof *parents));
    struct ct_process_times times;
    for (size_t i = 0; i < all.count; i++)
        if (all.ids[i] != getpid() && ct_read_process_times(all.ids[i], &times))
            parents[i] = times.parent;
    for (size_t next = 0; pid; pid = next < found.count ? found.ids[next++] : 0) {
        for (size_t i = 0; i < all.count; i++) {
            if (parents[i] == pid) {
                add_id(&found, all.ids[i]);
                parents[i] = 0;
            }
        }
    }
    free(parents);
    free(all.ids);
    return found;
}

/* What follows the field's name, or nothing. */
static const char *field(const char *status, const char *name)
{
    char start[32];
    int length = snprintf(start, sizeof start, "\n%s:\t", name);
    const char *found = strstr(status, start);
    return found ? found + length : "";
}

/* Numbers are counted from 0. */
static uint64_t nth_number(const char *text, unsigned place)
{
    char *end;
    uint64_t number = strtoull(text, &end, 0);
    return place ? nth_number(end, place - 1) : number;
}

static uint64_t signals(const char *status, const char *name)
{
    return strtoull(field(status, name), NULL, 16);
}

bool ct_read_task_status(pid_t id, struct ct_task_status *status)
{
    enum { FILE_SYSTEM_ID = 3 };
    char text[32 << 10] = "\n"; /* a user may be in thousands of groups */
    if (!ct_read_small_file(ct_proc_path(id, "status").text, text + 1, sizeof text - 1))
        return false;
    const char *name = field(text, "Name");
    *status =
        (struct ct_task_status){ .state = *field(text, "State"),
                                 .process = (pid_t)nth_number(field(text, "Tgid"), 0),
                                 .tracer = (pid_t)nth_number(field(text, "TracerPid"), 0),
                                 .user = (uid_t)nth_number(field(text, "Uid"), FILE_SYSTEM_ID),
                                 .group = (gid_t)nth_number(field(text, "Gid"), FILE_SYSTEM_ID),
                                 .pending = signals(text, "SigPnd") | signals(text, "ShdPnd"),
                                 .blocked = signals(text, "SigBlk"),
                                 .ignored = signals(text, "SigIgn"),
                                 .caught = signals(text, "SigCgt"),
                                 .seccomp_mode = (int)nth_number(field(text, "Seccomp"), 0),
                                 .has_shadow_stack =
                                     strncmp(field(text, "x86_Thread_features"), "shstk", 5) == 0 };
    snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    return true;
}

bool ct_read_process_times(pid_t pid, struct ct_process_times *times)
{
    enum { PARENT = 0, CHILDREN_USER = 12, CHILDREN_SYSTEM = 13, STARTED = 18 };
    char text[1024];
    ct_read_small_file(ct_proc_path(pid, "stat").text, text, sizeof text);
    const char *numbers = strrchr(text, ')');
    if (!numbers || strlen(numbers) < strlen(") S "))
        return false;
    numbers += strlen(") S ");
    uint64_t tick_ns = CT_NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    *times = (struct ct_process_times){
        .parent = (pid_t)nth_number(numbers, PARENT),
        .started_unix_ns =
            ct_unix_ns() - ct_clock_ns(CLOCK_BOOTTIME) + nth_number(numbers, STARTED) * tick_ns,
        .children_cpu_ns =
            (nth_number(numbers, CHILDREN_USER) + nth_number(numbers, CHILDREN_SYSTEM)) * tick_ns
    };
    return true;
}

/* "running", or the number, six arguments unless that is -1, the stack pointer and the pc. */
bool ct_read_sleep(pid_t id, struct ct_sleep *sleep)
{
    char text[256];
    if (!ct_read_small_file(ct_proc_path(id, "syscall").text, text, sizeof text) || *text == 'r')
        return false;
    unsigned arguments = *text == '-' ? 0 : 6;
    *sleep = (struct ct_sleep){ .number = (long)nth_number(text, 0),
                                .arguments = { nth_number(text, 1), nth_number(text, 2),
                                               nth_number(text, 3) },
                                .sp = nth_number(text, arguments + 1),
                                .pc = nth_number(text, arguments + 2) };
    return true;
}
