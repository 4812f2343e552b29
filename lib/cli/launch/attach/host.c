#include "cli/launch/attach/host.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/launch/attach/proc.h"
#include "cli/support/memory.h"

bool ct_host_fail(struct ct_host *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!host->failure[0])
        vsnprintf(host->failure, sizeof host->failure, format, arguments);
    va_end(arguments);
    return false;
}

static bool explain_denial(struct ct_host *host, const struct ct_task_status *status)
{
    char setting[8];
    ct_read_small_file("/proc/sys/kernel/yama/ptrace_scope", setting, sizeof setting);
    long scope = strtol(setting, NULL, 10);
    if (scope >= 3)
        return ct_host_fail(host, "no permission: kernel.yama.ptrace_scope is 3, which forbids "
                                  "ptrace until a reboot. Start it with `comptrace run`");
    if (geteuid() == 0)
        return ct_host_fail(host, "no permission: we lack CAP_SYS_PTRACE, or a security module "
                                  "forbids ptrace. In Docker, add `--cap-add SYS_PTRACE`");
    if (status->user != geteuid())
        return ct_host_fail(host,
                            "no permission: it belongs to user %u. Run comptrace as root, or with "
                            "CAP_SYS_PTRACE",
                            status->user);
    if (scope)
        return ct_host_fail(host,
                            "no permission: kernel.yama.ptrace_scope is %ld. Run comptrace as "
                            "root, or set that to 0",
                            scope);
    return ct_host_fail(host, "no permission: it has changed its user or group, or is not "
                              "dumpable. Run comptrace as root, or with CAP_SYS_PTRACE");
}

static pid_t living_task(pid_t pid)
{
    struct ct_task_status status;
    struct ct_ids tasks = ct_list_tasks(pid);
    pid_t found = 0;
    for (size_t i = 0; i < tasks.count && !found; i++)
        if (ct_read_task_status(tasks.ids[i], &status) && !ct_has_ended(&status))
            found = tasks.ids[i];
    free(tasks.ids);
    return found;
}

static bool read_auxv(pid_t task, uint64_t auxv[CT_AUXV_WORDS])
{
    memset(auxv, 0, CT_AUXV_WORDS * sizeof *auxv);
    return ct_read_small_file(ct_proc_path(task, "auxv").text, (char *)auxv,
                              CT_AUXV_WORDS * sizeof *auxv) > 0;
}

bool ct_host_open(struct ct_host *host, pid_t pid)
{
    struct ct_task_status status;
    *host = (struct ct_host){ .pid = pid, .memory = -1 };
    if (!ct_read_task_status(pid, &status))
        return ct_host_fail(host, "no such process");
    memcpy(host->name, status.name, sizeof host->name);
    if (status.process != pid)
        return ct_host_fail(host, "it is a thread. Attach to its process, %d", status.process);
    if (pid == getpid())
        return ct_host_fail(host, "it is this command");
    if (!(host->task = living_task(pid)))
        return ct_host_fail(host, "it has ended");
    /* The kernel asks for the same right as for ptrace. */
    host->memory = open(ct_proc_path(host->task, "mem").text, O_RDWR | O_CLOEXEC);
    if (host->memory < 0 && (errno == EACCES || errno == EPERM))
        return explain_denial(host, &status);
    if (host->memory < 0 && errno != ESRCH)
        return ct_host_fail(host, "cannot open its memory: %s", strerror(errno));
    if (host->memory < 0 || !read_auxv(host->task, host->auxv))
        return ct_host_fail(host, "it has ended, or is a thread of the kernel");
    ct_host_read_maps(host);
    return true;
}

void ct_host_close(struct ct_host *host)
{
    if (host->memory >= 0)
        close(host->memory);
    host->memory = -1;
    ct_arena_free(&host->maps_arena);
    host->mappings = (struct ct_list){ 0 };
}

uint64_t ct_host_auxv(const struct ct_host *host, uint64_t type)
{
    for (size_t i = 0; i < CT_AUXV_WORDS && host->auxv[i]; i += 2)
        if (host->auxv[i] == type)
            return host->auxv[i + 1];
    return 0;
}

/* The memory of a child of vfork lives on after its exec, as the parent's. */
bool ct_host_is_same(const struct ct_host *host)
{
    uint64_t auxv[CT_AUXV_WORDS];
    char byte;
    return ct_host_read(host, ct_host_auxv(host, AT_PHDR), &byte, 1) &&
           (read_auxv(host->task, auxv) || read_auxv(living_task(host->pid), auxv)) &&
           memcmp(auxv, host->auxv, sizeof auxv) == 0;
}

bool ct_host_read(const struct ct_host *host, uintptr_t address, void *bytes, size_t size)
{
    return pread(host->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool ct_host_write(const struct ct_host *host, uintptr_t address, const void *bytes, size_t size)
{
    return pwrite(host->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

uintptr_t ct_host_word(const struct ct_host *host, uintptr_t address)
{
    uintptr_t word;
    return ct_host_read(host, address, &word, sizeof word) ? word : 0;
}

void ct_host_string(const struct ct_host *host, uintptr_t address, char *string, size_t size)
{
    ssize_t got = pread(host->memory, string, size - 1, (off_t)address);
    string[got > 0 ? got : 0] = '\0';
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void add_mapping(struct ct_host *host, char *line)
{
    struct ct_mapping *mapping = ct_alloc(&host->maps_arena, sizeof *mapping);
    line[strcspn(line, "\n")] = '\0';
    mapping->range.start = strtoull(line, &line, 16);
    mapping->range.size = strtoull(line + 1, &line, 16) - mapping->range.start;
    mapping->is_executable = line[3] == 'x';
    mapping->is_shared = line[4] == 's';
    mapping->offset = strtoull(line + 5, &line, 16);
    mapping->device = strtoull(line, &line, 16) << 32;
    mapping->device |= strtoull(line + 1, &line, 16);
    mapping->inode = strtoull(line, &line, 10);
    mapping->path = ct_copy_string(&host->maps_arena, line + strspn(line, " "));
    ct_append(&host->maps_arena, &host->mappings, mapping);
}

void ct_host_read_maps(struct ct_host *host)
{
    ct_arena_free(&host->maps_arena);
    host->mappings = (struct ct_list){ 0 };
    if (access(ct_proc_path(host->task, "root").text, F_OK) != 0 && errno == ENOENT)
        host->task = living_task(host->pid);
    FILE *maps = fopen(ct_proc_path(host->task, "maps").text, "re");
    char *line = NULL;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
        add_mapping(host, line);
    free(line);
    if (maps)
        fclose(maps);
}

const struct ct_mapping *ct_host_mapping_at(const struct ct_host *host, uintptr_t address)
{
    for (size_t low = 0, high = host->mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct ct_mapping *mapping = host->mappings.items[middle];
        if (ct_range_holds(mapping->range, address))
            return mapping;
        if (address < mapping->range.start)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
