#include "cli/launch/attach/checks.h"

#include <stdlib.h>
#include <string.h>

#include "cli/launch/attach/borrow.h"
#include "cli/launch/attach/own_profile.h"
#include "cli/launch/attach/seccomp_filters.h"
#include "cli/symbols/debug_files.h"
#include "config/attach_request.h"

static bool check_thread(struct ct_attachment *attachment, pid_t id)
{
    enum { STRICT_MODE = 1 };
    struct ct_host *host = &attachment->host;
    const struct ct_attach_settings *settings = attachment->settings;
    struct ct_task_status status;
    if (!ct_read_task_status(id, &status) || ct_has_ended(&status))
        return true;
    if (status.tracer || status.state == 't')
        return ct_explain_failed_seize(host, id, -1);
    if (status.state == 'T')
        return ct_host_fail(host, "it is stopped. Let it go on first, with `kill -CONT %d`",
                            host->pid);
    if (status.has_shadow_stack)
        return ct_host_fail(host, "it has a shadow stack, so no thread can be borrowed. Start it "
                                  "with `comptrace run`");
    if (status.seccomp_mode == STRICT_MODE)
        return ct_host_fail(host, "it is in seccomp's strict mode, which would kill it. Use "
                                  "`comptrace scan`");
    return !status.seccomp_mode || settings->trusts_seccomp ||
           ct_check_seccomp_filters(host, id, settings->config->values[CT_THREADS]);
}

static bool check_threads(void *argument)
{
    struct ct_attachment *attachment = argument;
    struct ct_ids tasks = ct_list_tasks(attachment->host.pid);
    bool all_are_fit = true;
    for (size_t i = 0; i < tasks.count && all_are_fit; i++)
        all_are_fit = check_thread(attachment, tasks.ids[i]);
    free(tasks.ids);
    return all_are_fit;
}

static bool check_delivery(struct ct_attachment *attachment)
{
    const struct ct_library_file *library = &attachment->settings->library;
    for (enum ct_delivery_way way = 0; way < CT_DELIVERY_WAYS; way++)
        if (ct_can_deliver(&attachment->host, library, way))
            return true;
    return ct_host_fail(&attachment->host,
                        "it cannot reach the library: its root has no /proc, and no folder for a "
                        "copy. Put %s at the same path there",
                        library->path);
}

bool ct_check_attachment(struct ct_attachment *attachment, pid_t pid,
                         const struct ct_attach_settings *settings)
{
    struct ct_host *host = &attachment->host;
    struct ct_process_head head = { 0 };
    *attachment = (struct ct_attachment){ .settings = settings };
    if (!ct_host_open(host, pid))
        return false;
    attachment->copy = ct_find_library_copy(host);
    ct_host_read(host, attachment->copy.process, &head, sizeof head);
    if (attachment->copy.range.size && !head.attach)
        return ct_find_own_profile(host, head.profile, &attachment->own_profile);
    if (ct_host_word(host, head.lease))
        return ct_host_fail(host,
                            "another `comptrace attach` is at work on it. Wait for that to end");
    return ct_find_runtime(host, &attachment->runtime) &&
           ct_find_agent_place(host, &attachment->runtime, &attachment->agent) &&
           (head.attach || check_delivery(attachment)) &&
           ct_run_as_tracer(check_threads, attachment);
}

const char *ct_live_path_in_host(const char *path)
{
    if (strncmp(path, "/proc/", strlen("/proc/")) != 0)
        return path;
    const char *rest = path + strlen("/proc/");
    rest += strspn(rest, "0123456789");
    return strncmp(rest, "/root/", strlen("/root/")) == 0 ? rest + strlen("/root") : path;
}

bool ct_check_live_file(struct ct_attachment *attachment)
{
    struct ct_host *host = &attachment->host;
    const char *path = attachment->settings->config->live;
    char *theirs = ct_path_under(ct_proc_path(host->task, "root").text, ct_live_path_in_host(path));
    struct stat ours, seen;
    struct ct_task_status status;
    bool is_same = stat(path, &ours) == 0 && stat(theirs, &seen) == 0 &&
                   ours.st_dev == seen.st_dev && ours.st_ino == seen.st_ino;
    free(theirs);
    if (!is_same)
        return ct_host_fail(host, "it cannot see %s. Name a file under /proc/%d/root", path,
                            host->pid);
    if (ct_read_task_status(host->task, &status) && status.user && status.user != ours.st_uid &&
        !(ours.st_mode & (S_IWGRP | S_IWOTH)))
        return ct_host_fail(host,
                            "its user, %u, may not write to %s. Change the file's owner or mode",
                            status.user, path);
    return true;
}
