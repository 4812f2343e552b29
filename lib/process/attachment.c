#include "process/attachment.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "base/syscall.h"
#include "loader/fork_gate.h"
#include "process/lifecycle.h"
#include "profile/live.h"

enum { TICK_NS = 10000000 }; /* of the start times in /proc */

static void *lease_page; /* the flag points here, and each lease in turn is moved onto it */
static struct ct_range next_lease;

/*
 * Calls that began under the last profile may still write to it, so it cannot be unmapped. It
 * becomes private zeros, and its place is taken by the profile after the next.
 */
static struct ct_profile *retired;

void ct_pause_for_command(struct ct_attach_request *request, enum ct_attach_step step)
{
    int signal = request->pause_signal;
    uint64_t mask = ct_signals_block();
    request->step = step;
    CT_SYSCALL(SYS_tgkill, CT_SYSCALL(SYS_getpid, 0), CT_SYSCALL(SYS_gettid, 0), signal);
    ct_signals_restore(~(UINT64_C(1) << (signal - 1)));
    ct_signals_restore(mask);
}

/* Closes the file, or passes on its error. `inode` may be 0. */
static int map_and_close(int fd, uint64_t inode, int protection, struct ct_range *mapping)
{
    struct stat status;
    int error = fd < 0 ? fd : ct_stat(fd, "", 0, &status);
    if (!error && (status.st_size < (off_t)CT_PAGE || (inode && status.st_ino != inode)))
        error = -ECANCELED;
    long start =
        error ? error : CT_SYSCALL(SYS_mmap, 0, status.st_size, protection, MAP_SHARED, fd, 0);
    if (start > 0)
        *mapping = (struct ct_range){ (uintptr_t)start, (uintptr_t)status.st_size };
    if (fd >= 0)
        CT_SYSCALL(SYS_close, fd);
    return start < 0 ? (int)start : 0;
}

static void unmap(struct ct_range mapping)
{
    if (mapping.size)
        munmap((void *)mapping.start, mapping.size);
}

static int make_memory_file(const char *name)
{
    return (int)CT_SYSCALL(SYS_memfd_create, (long)name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

/* They need no folder that both users can reach, and leave nothing behind. */
static int map_files(struct ct_attach_request *request, struct ct_range *profile)
{
    int lease_fd = request->lease_fd = make_memory_file("comptrace-lease");
    int fd = request->profile_fd = request->live[0] ? -1 : make_memory_file("comptrace-profile");
    if (lease_fd >= 0 && (fd >= 0 || request->live[0]))
        ct_pause_for_command(request, CT_FILES_ARE_MADE);
    if (request->live[0])
        fd = (int)CT_SYSCALL(SYS_openat, AT_FDCWD, (long)request->live,
                             O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int error = map_and_close(fd, request->live_inode, PROT_READ | PROT_WRITE, profile);
    int lease_error = map_and_close(lease_fd, 0, PROT_READ, &next_lease);
    const struct ct_header *header = (const struct ct_header *)profile->start;
    if (header &&
        (ct_live_check(header, profile->size).error || header->version != CT_LIVE_VERSION))
        error = -ECANCELED;
    return error ? error : lease_error;
}

static bool move_onto(void *mapping, size_t size, void *place)
{
    return mremap(mapping, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED;
}

static void retire(struct ct_profile *profile)
{
    void *zeros = profile ? ct_map_private(profile->size) : NULL;
    if (zeros && !move_onto(zeros, profile->size, profile->header))
        munmap(zeros, profile->size);
    retired = profile;
}

static int replace_profile(struct ct_range mapping)
{
    struct ct_profile fresh = { 0 }, *profile = retired;
    ct_profile_lay_out(&fresh, (void *)mapping.start, mapping.size);
    fresh.is_live = true;
    /* A thread may still have the epoch of an earlier profile at the same address. */
    CT_ADD(fresh.header->epoch, ct_arbitrary_number() >> 34 | 1);
    if (!profile || profile->size != fresh.size ||
        !move_onto(fresh.header, fresh.size, profile->header)) {
        if (!(profile = ct_map_private(sizeof *profile)))
            return -ENOMEM;
        *profile = fresh;
    }
    retire(ct_publish_profile(profile));
    return 0;
}

/* A debugger would open the name of a descriptor that is something else by then. */
static void forget_descriptor_name(void)
{
    static const char name[] = "[comptrace]" CT_ATTACH_MARK;
    char *path = ct_own_object().map->l_name;
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0 && strlen(path) >= strlen(name))
        memcpy(path, name, sizeof name);
}

static int prepare_once(const struct ct_attach_request *request)
{
    if (lease_page)
        return 0;
    if (!(lease_page = ct_map_private(CT_PAGE)))
        return -ENOMEM;
    atomic_store(&ct_process->lease, lease_page);
    atomic_store(ct_process->enabled, lease_page);
    ct_process->pid = getpid();
    ct_process->pid_unix_ns = request->started_unix_ns;
    ct_process->start_unix_ns = request->started_unix_ns + TICK_NS;
    forget_descriptor_name();
    ct_watch_forks();
    ct_fork_gate_open();
    return 0;
}

/* A fork that began before our handlers were registered does not run them. */
static bool enter_fork_gate(const _Atomic int32_t *earlier_forks)
{
    if (!ct_fork_gate_enter_in_turn())
        return false;
    for (uint64_t start = ct_now_ns(); earlier_forks && atomic_load(earlier_forks) > 0;
         sched_yield()) {
        if (ct_now_ns() - start > CT_NS_PER_SECOND) {
            ct_fork_gate_leave();
            return false;
        }
    }
    return true;
}

int ct_attachment_begin(struct ct_attach_request *request)
{
    uintptr_t earlier_forks = lease_page ? 0 : request->earlier_forks;
    int error = prepare_once(request);
    if (error || ct_lease_is_held())
        return error ? error : -EBUSY;
    /* A child would keep our descriptors, or a loader that is in the middle of its work. */
    if (!enter_fork_gate((const _Atomic int32_t *)earlier_forks))
        return -EAGAIN;
    struct ct_range mapping = { 0 };
    if ((error = map_files(request, &mapping)) || (error = replace_profile(mapping))) {
        unmap(mapping);
        ct_attachment_end(false);
    } else {
        memcpy(ct_process->config.values, request->options, sizeof request->options);
        ct_apply_own_options();
        ct_load_unwinder(atomic_load(&ct_process->profile));
    }
    ct_fork_gate_leave();
    return error;
}

int ct_attachment_end(bool switches_on)
{
    bool is_moved = switches_on && move_onto((void *)next_lease.start, CT_PAGE, lease_page);
    if (!is_moved)
        unmap(next_lease);
    next_lease.size = 0;
    return switches_on && !is_moved ? -ENOMEM : 0;
}
