#include "cli/engines/attacher/members.h"

#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "cli/launch/attach/checks.h"
#include "cli/launch/attach/proc.h"
#include "cli/launch/attach/switching.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"

void ct_note_on_member(struct ct_members *members, const char *start,
                       const struct ct_member *member, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *rest = ct_vasprintf(format, arguments);
    va_end(arguments);
    const struct ct_host *host = &member->attachment.host;
    char *note = ct_asprintf("%s%s (%d) %s.", start, host->name, host->pid, rest);
    ct_append(&members->arena, &members->notes, ct_copy_string(&members->arena, note));
    free(note);
    free(rest);
}

bool ct_leave_out(struct ct_members *members, struct ct_member *member)
{
    const struct ct_host *host = &member->attachment.host;
    struct ct_task_status status;
    /* Whatever else seemed wrong with it is then of no interest. */
    const char *cause = host->auxv[0] && !ct_host_is_same(host) ? CT_HOST_IS_GONE : host->failure;
    if (member->is_named)
        return host->name[0]
                   ? ct_error("cannot attach to %s (%d): %s", host->name, host->pid, cause)
                   : ct_error("cannot attach to %d: %s", host->pid, cause);
    /* Workers come and go. */
    if (ct_read_task_status(host->pid, &status) && !ct_has_ended(&status))
        ct_note_on_member(members, CT_UNSEEN_NOTE, member, "is left out: %s", cause);
    return true;
}

static struct ct_member *find_member(const struct ct_members *members, pid_t pid)
{
    for (size_t i = 0; i < members->all.count; i++)
        if (((struct ct_member *)members->all.items[i])->attachment.host.pid == pid)
            return members->all.items[i];
    return NULL;
}

static bool add_member(struct ct_members *members, pid_t pid, bool is_named,
                       const struct ct_attach_settings *settings)
{
    if (find_member(members, pid))
        return true;
    struct ct_member *member = ct_alloc(&members->arena, sizeof *member);
    member->is_named = is_named;
    ct_append(&members->arena, &members->all, member);
    return ct_check_attachment(&member->attachment, pid, settings) || ct_leave_out(members, member);
}

/* One whose program we may not see is tried, so that the profile says why it is missing. */
static bool runs_same_program(pid_t parent, pid_t child)
{
    struct stat ours, theirs;
    return stat(ct_proc_path(parent, "exe").text, &ours) != 0 ||
           stat(ct_proc_path(child, "exe").text, &theirs) != 0 ||
           (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

bool ct_choose_members(struct ct_members *members, const struct ct_attach_job *job,
                       const struct ct_attach_settings *settings)
{
    for (size_t i = 0; i < job->pid_count; i++)
        if (!add_member(members, job->pids[i], true, settings))
            return false;
    for (size_t i = 0; i < job->pid_count; i++) {
        const struct ct_member *parent = find_member(members, job->pids[i]);
        struct ct_ids descendants = ct_list_descendants(job->pids[i]);
        size_t others = 0;
        for (size_t k = 0; k < descendants.count && job->children != CT_NO_CHILDREN; k++)
            if (job->children == CT_ALL_CHILDREN ||
                runs_same_program(parent->attachment.host.task, descendants.ids[k]))
                add_member(members, descendants.ids[k], false, settings);
            else
                others += !find_member(members, descendants.ids[k]);
        if (others)
            ct_note_on_member(members, CT_UNSEEN_NOTE, parent,
                              "had started other programs, in %zu process%s. `--children all` "
                              "attaches to those too",
                              others, others == 1 ? "" : "es");
        free(descendants.ids);
    }
    return true;
}

void ct_members_free(struct ct_members *members)
{
    for (size_t i = 0; i < members->all.count; i++) {
        struct ct_member *member = members->all.items[i];
        ct_switch_off(&member->attachment);
        ct_discard_profile(&member->attachment);
        ct_host_close(&member->attachment.host);
        ct_snapshot_free(member->first_reading);
        ct_snapshot_free(member->last_reading);
    }
    ct_arena_free(&members->arena);
}

static bool read_cpu(pid_t pid, struct ct_cpu_reading *reading, struct ct_process_times *times)
{
    clockid_t clock;
    uint64_t own_ns = clock_getcpuclockid(pid, &clock) == 0 ? ct_clock_ns(clock) : 0;
    if (!own_ns || !ct_read_process_times(pid, times))
        return false;
    *reading = (struct ct_cpu_reading){ own_ns, times->children_cpu_ns };
    return true;
}

void ct_read_member_cpu(struct ct_member *member)
{
    struct ct_process_times times;
    if (!member->has_ended)
        read_cpu(member->attachment.host.pid, &member->last_cpu, &times);
    member->has_ended = member->has_ended || !ct_host_is_same(&member->attachment.host);
}

static uint64_t newcomers_cpu_ns(const struct ct_members *members, const struct ct_member *parent,
                                 uint64_t unix_ns, struct ct_arena *arena, struct ct_table *counted)
{
    enum { TICK_NS = 10000000 };
    struct ct_ids descendants = ct_list_descendants(parent->attachment.host.pid);
    uint64_t sum = 0;
    for (size_t i = 0; i < descendants.count; i++) {
        pid_t pid = descendants.ids[i];
        struct ct_entry *entry = ct_intern(arena, counted, &pid, sizeof pid);
        struct ct_cpu_reading cpu;
        struct ct_process_times times;
        if (!entry->value && !find_member(members, pid) && read_cpu(pid, &cpu, &times) &&
            times.started_unix_ns + TICK_NS >= unix_ns &&
            runs_same_program(parent->attachment.host.task, pid))
            sum += cpu.own_ns + cpu.children_ns;
        entry->value = entry;
    }
    free(descendants.ids);
    return sum;
}

uint64_t ct_members_cpu_ns(const struct ct_members *members, uint64_t unix_ns)
{
    struct ct_arena arena = { 0 };
    struct ct_table counted = { 0 };
    uint64_t own = 0, waited_for = 0, ended = 0;
    for (size_t i = 0; i < members->all.count; i++) {
        const struct ct_member *member = members->all.items[i];
        if (!member->is_on)
            continue;
        own += member->last_cpu.own_ns - member->first_cpu.own_ns;
        waited_for += member->last_cpu.children_ns - member->first_cpu.children_ns;
        /* A worker that has ended is in its parent's figure too, with its whole life. */
        if (member->has_ended)
            ended += member->last_cpu.own_ns + member->last_cpu.children_ns;
        else if (member->is_named)
            own += newcomers_cpu_ns(members, member, unix_ns, &arena, &counted);
    }
    ct_arena_free(&arena);
    return own + waited_for - CT_MIN(ended, waited_for);
}
