#include "cli/launch/attach/switching.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"
#include "cli/launch/attach/checks.h"
#include "cli/launch/attach/lease.h"
#include "cli/launch/attach/loading.h"
#include "cli/launch/attach/patcher.h"
#include "cli/support/memory.h"
#include "profile/profile.h"

enum { PATCH_LIMIT = 1 << 16, BORROWINGS = 40, REST_US = 500 };

enum outcome { IS_ON, HAS_FAILED, THREAD_IS_IN_THE_WAY };

static void fill_request(const struct ct_attachment *attachment, struct ct_attach_request *request)
{
    const struct ct_config *config = attachment->settings->config;
    const char *folders = ct_getenv(CT_DEBUG_FOLDERS_VARIABLE);
    struct ct_process_times times = { 0 };
    struct stat live = { 0 };
    ct_read_process_times(attachment->host.pid, &times);
    if (config->live[0])
        stat(config->live, &live);
    *request = (struct ct_attach_request){ .version = COMPTRACE_VERSION,
                                           .size = sizeof *request,

                                           .started_unix_ns = times.started_unix_ns,
                                           .live_inode = live.st_ino };
    memcpy(request->options, config->values, sizeof request->options);
    snprintf(request->live, sizeof request->live, "%s", ct_live_path_in_host(config->live));
    snprintf(request->debug_folders, sizeof request->debug_folders, "%s", folders ? folders : "");
}

static bool make_profile(struct ct_attachment *attachment, int hosts_fd)
{
    const uint64_t *options = attachment->settings->config->values;
    size_t size = options[CT_MEMORY];
    int fd = ct_open_memory_file(&attachment->host, hosts_fd, size);
    if (fd < 0)
        return false;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapping != MAP_FAILED)
        ct_profile_format(&attachment->profile, mapping, size, options, CT_SHARED_OPTIONS);
    return mapping != MAP_FAILED;
}

static void fill_files(struct ct_attachment *attachment, const struct ct_attach_request *request)
{
    int fd = ct_open_memory_file(&attachment->host, request->lease_fd, CT_PAGE);
    if (fd < 0 || !ct_lease_grant(attachment->lease, fd) ||
        !(attachment->settings->config->live[0] || make_profile(attachment, request->profile_fd)))
        ct_host_fail(&attachment->host, "cannot share memory with it: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
}

/* False if the borrowed thread itself is to go on inside one of them. */
static bool write_patches(const struct ct_borrowed_thread *thread,
                          struct ct_remote_unwinder *unwinder,
                          const struct ct_attach_request *request)
{
    size_t count = CT_MIN(request->patch_count, PATCH_LIMIT);
    struct ct_patch *patches = ct_check_alloc(calloc(count + 1, sizeof *patches));
    bool is_read = ct_host_read(thread->host, request->patches, patches, count * sizeof *patches);
    bool is_in_the_way =
        is_read && ct_is_inside_patch(patches, count, ct_machine_pc(&thread->original));
    if (is_read && !is_in_the_way)
        ct_write_patches(thread->host, unwinder, thread->tracee.id, patches, count);
    free(patches);
    return !is_in_the_way;
}

static bool explain_result(struct ct_host *host, int result)
{
    if (result == -EPROTO)
        return ct_host_fail(host,
                            "another release of comptrace has attached to it before, and that "
                            "library stays loaded. Use the same release");
    if (result == -EBUSY)
        return ct_host_fail(host,
                            "another `comptrace attach` is at work on it. Wait for that to end");
    if (result == -EAGAIN)
        return ct_host_fail(host, "a fork in it has not ended within a second. Try again");
    return result ? ct_host_fail(host, "the library could not start: %s", strerror(-result))
                  : !host->failure[0];
}

static enum outcome call_library(struct ct_attachment *attachment,
                                 struct ct_remote_unwinder *unwinder,
                                 struct ct_borrowed_thread *thread, uintptr_t function,
                                 struct ct_attach_request *request)
{
    struct ct_host *host = &attachment->host;
    uintptr_t address = thread->parcel.scratch;
    request->pause_signal = (int)thread->parcel.pause_signal;
    if (thread->parcel.gate)
        request->earlier_forks = thread->parcel.gate + offsetof(struct ct_agent_gate, forks);
    if (!ct_host_write(host, address, request, sizeof *request)) {
        ct_host_fail(host, CT_HOST_IS_GONE);
        return HAS_FAILED;
    }
    bool is_clear = true;
    size_t call = CT_ADD_CALL(thread, function, address);
    enum ct_agent_event event;
    while ((event = ct_await_calls(thread)) == CT_LIBRARY_PAUSED) {
        if (!ct_host_read(host, address, request, offsetof(struct ct_attach_request, live)))
            continue;
        if (request->step == CT_FILES_ARE_MADE && !attachment->profile.header)
            fill_files(attachment, request);
        else if (request->step == CT_PATCHES_ARE_LISTED)
            is_clear = write_patches(thread, unwinder, request);
    }
    if (event != CT_CALLS_MADE)
        return HAS_FAILED;
    if (!is_clear)
        return THREAD_IS_IN_THE_WAY;
    return explain_result(host, (int)thread->parcel.results[call]) ? IS_ON : HAS_FAILED;
}

static bool trace_and_switch_on(void *argument)
{
    struct ct_attachment *attachment = argument;
    struct ct_remote_unwinder unwinder = { .host = &attachment->host };
    struct ct_borrowed_thread thread;
    struct ct_attach_request request;
    enum outcome outcome = THREAD_IS_IN_THE_WAY;
    for (useconds_t turn = 0; turn < BORROWINGS && outcome == THREAD_IS_IN_THE_WAY; turn++) {
        ct_discard_profile(attachment);
        usleep(turn * REST_US);
        fill_request(attachment, &request);
        uintptr_t function = ct_borrow_and_load(attachment, &unwinder, &thread);
        outcome = function ? call_library(attachment, &unwinder, &thread, function, &request)
                           : HAS_FAILED;
        ct_give_back(&thread);
    }
    ct_remote_unwinder_free(&unwinder);
    if (outcome == THREAD_IS_IN_THE_WAY)
        ct_host_fail(&attachment->host, CT_THREAD_STAYED);
    return outcome == IS_ON;
}

bool ct_switch_on(struct ct_attachment *attachment)
{
    if (!(attachment->lease = ct_lease_prepare()))
        return ct_host_fail(&attachment->host, "cannot start a thread: %s", strerror(errno));
    if (ct_run_as_tracer(trace_and_switch_on, attachment))
        return true;
    ct_switch_off(attachment);
    ct_discard_profile(attachment);
    return false;
}

void ct_switch_off(struct ct_attachment *attachment)
{
    if (attachment->lease)
        atomic_store(attachment->lease, 0);
}

void ct_discard_profile(struct ct_attachment *attachment)
{
    if (!attachment->profile.header)
        return;
    madvise(attachment->profile.header, attachment->profile.size, MADV_REMOVE);
    ct_profile_close(&attachment->profile);
}
