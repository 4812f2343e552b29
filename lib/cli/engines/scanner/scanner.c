#include "cli/engines/scanner/scanner.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/engines/scanner/blind_spots.h"
#include "cli/engines/scanner/leads.h"
#include "cli/engines/scanner/scanned_sites.h"
#include "cli/formats/outcome.h"
#include "cli/launch/foreground.h"
#include "cli/launch/scan/tasks.h"
#include "cli/model/merge.h"
#include "cli/model/notes.h"
#include "cli/support/figures.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/stop_signals.h"
#include "cli/support/strings.h"

enum {
    PERIOD_NS = 2004007,     /* 499 a second, so that it keeps step with no timer of the host's */
    STACK_SIZE = 60 << 10,   /* a record has room for little more */
    BUFFERED_NS = 125000000, /* how long we may be kept from reading */
    SMALLEST_RING = 512 << 10,
    ALL_RINGS = 128 << 20,
    CPUS_AT_FULL_RATE = 2, /* with --all; more share their samples */
    LISTINGS = 4,
};

struct scan {
    const struct ct_scan_request *request;
    struct ct_collector collector;
    comptrace_snapshot *snapshot;
    bool watches_whole_cpus;
    uint64_t start_ns;
};

static struct ct_sampling_plan plan_for(bool is_for_all)
{
    size_t cpus = ct_count_cpus();
    struct ct_sampling_plan plan = { .period_ns = PERIOD_NS,
                                     .stack_size = STACK_SIZE,
                                     .ring_size = SMALLEST_RING };
    if (is_for_all && cpus > CPUS_AT_FULL_RATE)
        plan.period_ns = PERIOD_NS * cpus / CPUS_AT_FULL_RATE;
    while (plan.ring_size < BUFFERED_NS / plan.period_ns * STACK_SIZE)
        plan.ring_size *= 2;
    for (; plan.ring_size > SMALLEST_RING && plan.ring_size * cpus > ALL_RINGS; plan.ring_size /= 2)
        plan.stack_size /= 2;
    return plan;
}

/* Takes over `cause`. */
static bool refuse(pid_t pid, char *cause)
{
    if (pid)
        ct_error("cannot scan process %d: %s", pid, cause);
    else
        ct_error("cannot scan: %s", cause);
    free(cause);
    return false;
}

static bool prepare(struct scan *scan)
{
    struct ct_events *events = &scan->collector.events;
    struct ct_sampling_plan plan = plan_for(!scan->request->pid && !scan->request->command);
    events->permission = ct_find_permission();
    int error =
        events->permission.error ? events->permission.error : ct_events_prepare(events, plan);
    if (error)
        return refuse(0, ct_explain_refusal(error));
    if (events->rings.count < events->rings.cpu_count)
        ct_add_note(
            scan->snapshot,
            CT_UNSEEN_NOTE
            "%zu of %zu CPUs, since too little memory may be locked. Raise " CT_LOCKED_MEMORY_LIMITS
            ".",
            events->rings.cpu_count - events->rings.count, events->rings.cpu_count);
    if (events->plan.stack_size < plan.stack_size)
        ct_add_note(scan->snapshot,
                    "The limit on locked memory left room for %s of each stack, so outer callers "
                    "may be cut off. Raise " CT_LOCKED_MEMORY_LIMITS ".",
                    CT_BYTES(events->plan.stack_size));
    return true;
}

struct thread_counts {
    size_t watched, denied, lacked_descriptors;
    int error; /* of the process that was asked for */
};

/* Returns whether any was new. */
static bool watch_new_threads(struct scan *scan, struct ct_arena *arena, struct ct_table *tried,
                              struct thread_counts *counts)
{
    struct ct_collector *collector = &scan->collector;
    struct ct_list threads = ct_list_threads(arena, scan->request->pid);
    size_t watched_before = counts->watched;
    for (size_t i = 0; i < threads.count; i++) {
        const struct ct_task *thread = threads.items[i];
        struct ct_entry *entry = ct_intern(arena, tried, &thread->id, sizeof thread->id);
        ct_collect(collector);
        if (entry->value || ct_has_seen_start_of(&collector->processes, thread->id))
            continue;
        entry->value = entry;
        int error = ct_events_watch(&collector->events, thread->id);
        /* It may have ended by the time that its samples are read. */
        if (!error) {
            ct_process_of(&collector->processes, thread->process, thread->id);
            ct_thread_name_of(&collector->processes, thread->id, NULL);
        }
        counts->watched += !error;
        counts->lacked_descriptors += error == -EMFILE || error == -ENFILE;
        counts->denied += error == -EACCES || error == -EPERM;
        if (error && error != -ESRCH &&
            (!scan->request->pid || thread->process == scan->request->pid))
            counts->error = error;
    }
    return counts->watched > watched_before;
}

/* A thread may start another before it is watched itself, so they are listed again. */
static bool watch_threads(struct scan *scan)
{
    struct ct_arena arena = { 0 };
    struct ct_table tried = { 0 };
    struct thread_counts counts = { .error = -ESRCH };
    for (int i = 0; i < LISTINGS && watch_new_threads(scan, &arena, &tried, &counts); i++)
        continue;
    ct_arena_free(&arena);
    if (!counts.watched && scan->request->pid)
        return refuse(scan->request->pid,
                      ct_explain_refused_process(counts.error, scan->request->pid));
    if (!counts.watched)
        return refuse(0, counts.lacked_descriptors
                             ? ct_explain_refusal(-EMFILE)
                             : ct_asprintf("no other process is yours. All can be scanned as root, "
                                           "or with CAP_PERFMON and CAP_SYS_PTRACE."));
    size_t all = counts.watched + counts.denied + counts.lacked_descriptors;
    if (counts.lacked_descriptors)
        ct_add_note(scan->snapshot,
                    CT_UNSEEN_NOTE "%zu of %zu threads, those that had used least CPU time. Each "
                                   "takes a descriptor for each CPU. Raise `ulimit -n` by %zu.",
                    counts.lacked_descriptors, all,
                    2 * counts.lacked_descriptors * scan->collector.events.rings.count);
    if (counts.denied)
        ct_add_note(scan->snapshot,
                    CT_UNSEEN_NOTE "%zu of %zu threads, which are other users' or privileged. Scan "
                                   "as root, or with CAP_PERFMON and CAP_SYS_PTRACE.",
                    counts.denied, all);
    return true;
}

static bool watch(struct scan *scan)
{
    const struct ct_scan_request *request = scan->request;
    struct ct_events *events = &scan->collector.events;
    scan->snapshot->start_unix_ns = ct_unix_ns();
    if (!request->command)
        ct_raise_descriptor_limit(events);
    scan->watches_whole_cpus =
        !request->command && !request->pid && events->permission.samples_whole_cpus;
    if (!request->command && !scan->watches_whole_cpus)
        return watch_threads(scan);
    int error = ct_events_watch(events, request->command ? CT_OUR_NEXT_CHILDREN : CT_WHOLE_CPUS);
    return !error || refuse(0, ct_explain_refusal(error));
}

static bool collect_until_duration(void *context)
{
    struct scan *scan = context;
    ct_collect(&scan->collector);
    return !scan->request->duration_ns || ct_now_ns() - scan->start_ns < scan->request->duration_ns;
}

static const char *subject_of(struct scan *scan)
{
    const struct ct_scan_request *request = scan->request;
    if (!request->pid)
        return request->command ? ct_base_name(request->command[0]) : "all processes";
    return ct_process_of(&scan->collector.processes, request->pid, request->pid)->program.name;
}

static comptrace_snapshot *make_profile(struct scan *scan, struct ct_symbolizer *symbolizer)
{
    struct ct_collector *collector = &scan->collector;
    comptrace_snapshot *snapshot = scan->snapshot;
    snapshot->duration_ns = ct_unix_ns() - snapshot->start_unix_ns;
    ct_collector_finish(collector, scan->watches_whole_cpus);
    struct utsname system;
    uname(&system);
    snapshot->host = ct_snapshot_string(snapshot, system.nodename);
    snapshot->cpu_ns = collector->cpu_ns;
    snapshot->lost_samples = collector->lost_records;
    char *period = ct_asprintf("%ju", (uintmax_t)collector->events.plan.period_ns);
    ct_snapshot_add_option(snapshot, CT_SCAN_OPTION, period, true);
    free(period);
    ct_snapshot_add_option(snapshot, "threads", "1", true);
    ct_apply_tags(&scan->request->tags, snapshot);
    ct_add_scanned_sites(snapshot, collector);
    if (!snapshot->sites.count)
        ct_add_note(snapshot, "No codec was at work in any of %s samples, from %s of CPU time.",
                    CT_NUMBER(collector->samples), CT_TIME(collector->cpu_ns));
    ct_note_nameless_files(snapshot, collector);
    ct_note_gaps(snapshot, collector);
    return ct_symbolized(snapshot, symbolizer);
}

static bool save(struct scan *scan, struct ct_scan_request *request, pid_t pid)
{
    scan->snapshot = make_profile(scan, &request->symbolizer);
    struct ct_origin origin = { .command = request->command,
                                .leads = ct_leads_of_scan(&scan->snapshot->arena, &scan->collector,
                                                          request->command, request->pid) };
    return ct_save_and_summarise(scan->snapshot, &request->symbolizer, request->output, pid,
                                 origin);
}

static int scan_command(struct scan *scan, struct ct_scan_request *request, struct ct_child *child)
{
    const struct ct_chore chore = { collect_until_duration, scan, CT_READING_INTERVAL_NS };
    bool has_run = ct_run_in_foreground(request->command, child, &chore);
    ct_raise_descriptor_limit(&scan->collector.events);
    bool is_saved = has_run && save(scan, request, child->pid);
    if (child->is_running)
        ct_notice("%s goes on, as process %d", request->command[0], child->pid);
    return is_saved ? 0 : CT_EXIT_BAD_INPUT;
}

static int scan_running(struct scan *scan, struct ct_scan_request *request)
{
    if (!request->duration_ns && isatty(STDERR_FILENO))
        ct_notice("scanning until Ctrl-C");
    while (ct_wait_until(ct_now_ns() + CT_READING_INTERVAL_NS, -1) &&
           collect_until_duration(scan) && !ct_events_have_ended(&scan->collector.events))
        continue;
    return save(scan, request, request->pid ? request->pid : getpid()) ? 0 : CT_EXIT_BAD_INPUT;
}

static bool is_process(pid_t pid)
{
    long process = ct_task_status(pid, "Tgid");
    return process == pid ||
           refuse(pid, process < 0 ? ct_explain_refused_process(-ESRCH, pid)
                                   : ct_asprintf("it is a thread of process %ld", process));
}

int ct_scan(struct ct_scan_request *request)
{
    if (request->command)
        ct_block_signals();
    else
        ct_catch_stop_signals();
    struct scan scan = { .request = request,
                         .collector.attributor.symbolizer = &request->symbolizer,
                         .snapshot = ct_check_alloc(ct_snapshot_new()) };
    struct ct_child child = { 0 };
    int status = CT_EXIT_BAD_INPUT;
    if (ct_can_save(request->output) && (!request->pid || is_process(request->pid)) &&
        prepare(&scan) && watch(&scan)) {
        scan.snapshot->command = ct_snapshot_string(scan.snapshot, subject_of(&scan));
        scan.start_ns = ct_now_ns();
        status =
            request->command ? scan_command(&scan, request, &child) : scan_running(&scan, request);
    }
    ct_snapshot_free(scan.snapshot);
    ct_collector_free(&scan.collector);
    int commands_status = child.pid && !child.is_running ? ct_exit_like(&child) : 0;
    return commands_status ? commands_status : status;
}
