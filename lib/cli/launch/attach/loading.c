#include "cli/launch/attach/loading.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "cli/launch/attach/safe_point.h"
#include "cli/launch/attach/setuid_deadlock.h"
#include "config/attach_request.h"

enum { LOCK_WAIT_MS = 50, CALL_SECONDS = 30, GATE_TRIES = 200, GATE_REST_US = 100 };

#define CALLED_BY_HOST 0x80000000 /* glibc's __RTLD_DLOPEN */

struct loading {
    struct ct_attachment *attachment;
    struct ct_host *host;
    struct ct_borrowed_thread *thread;
    /* Functions of libc, all looked up before a thread is stopped. */
    uintptr_t dlopen, dlerror, dladdr, dl_iterate_phdr, getpid, mmap, syscall, register_atfork;
    uintptr_t mode; /* for dlopen */
    bool can_deliver[CT_DELIVERY_WAYS];
    char error[256]; /* from dlerror */
};

static uintptr_t in_libc(const struct loading *loading, const char *name)
{
    return ct_host_symbol(loading->host, &loading->attachment->runtime.libc, name);
}

static bool look_up_functions(struct loading *loading)
{
    struct ct_parcel *parcel = &loading->thread->parcel;
    loading->dlopen = in_libc(loading, "dlopen");
    loading->dlerror = in_libc(loading, "dlerror");
    loading->dladdr = in_libc(loading, "dladdr");
    /* Later plugins then find our __gmon_start__, and zstd's hooks. */
    loading->mode = RTLD_NOW | RTLD_GLOBAL;
    if (!loading->dlopen) { /* before 2.34, those are in libdl, which the host may lack */
        loading->dlopen = in_libc(loading, "__libc_dlopen_mode");
        loading->dladdr = in_libc(loading, "_dl_addr");
        loading->mode |= CALLED_BY_HOST;
    }
    loading->dl_iterate_phdr = in_libc(loading, "dl_iterate_phdr");
    loading->getpid = in_libc(loading, "getpid");
    loading->mmap = in_libc(loading, "mmap");
    loading->syscall = in_libc(loading, "syscall");
    loading->register_atfork = in_libc(loading, "__register_atfork");
    parcel->errno_function = in_libc(loading, "__errno_location");
    uintptr_t dlerror = in_libc(loading, "__libc_dlerror_result"),
              error = in_libc(loading, "errno");
    parcel->dlerror_offset = dlerror && error ? dlerror - error : 0;
    return (loading->dlopen && loading->dladdr && loading->dl_iterate_phdr && loading->getpid &&
            loading->mmap && loading->syscall && loading->register_atfork &&
            parcel->errno_function) ||
           ct_host_fail(loading->host, "its libc lacks a function that loading needs");
}

enum ct_agent_event ct_await_calls(struct ct_borrowed_thread *thread)
{
    uint64_t end_ns = ct_now_ns() + CALL_SECONDS * CT_NS_PER_SECOND;
    enum ct_agent_event event;
    while ((event = ct_run_agent(thread, ct_now_ns() + LOCK_WAIT_MS * CT_NS_PER_MS)) ==
               CT_AGENT_IS_LATE &&
           ct_now_ns() < end_ns)
        ct_break_setuid_deadlock(thread);
    if (event == CT_AGENT_IS_LATE)
        ct_host_fail(thread->host, "a call has not returned in %d s, and is left to end by itself",
                     CALL_SECONDS);
    if (event == CT_AGENT_IS_GONE)
        ct_host_fail(thread->host, CT_HOST_IS_GONE);
    return event;
}

/*
 * The thread may hold a lock of the host's that a constructor waits for, while that holds the
 * loader's. These two calls take the loader's locks and do nothing else, so they can be given up.
 */
static bool finds_loader_free(const struct loading *loading)
{
    struct ct_borrowed_thread *thread = loading->thread;
    CT_ADD_CALL(thread, loading->dladdr, 0, CT_IN_PARCEL(thread, results));
    CT_ADD_CALL(thread, loading->dl_iterate_phdr, loading->getpid);
    enum ct_agent_event event = ct_run_agent(thread, ct_now_ns() + LOCK_WAIT_MS * CT_NS_PER_MS);
    if (event == CT_AGENT_IS_LATE && !ct_abandon_call(thread))
        event = ct_run_agent(thread, ct_now_ns() + CT_NS_PER_SECOND);
    return event == CT_CALLS_MADE;
}

static bool set_gate(const struct loading *loading, uint32_t is_closed)
{
    uintptr_t gate = loading->thread->parcel.gate;
    return !gate || ct_host_write(loading->host, gate, &is_closed, sizeof is_closed);
}

static struct ct_agent_gate read_gate(const struct loading *loading)
{
    struct ct_agent_gate gate = { 0 };
    ct_host_read(loading->host, loading->thread->parcel.gate, &gate, sizeof gate);
    return gate;
}

/* Only a running agent may be told of the gate, for that is who opens it if we are killed. */
static bool start_with_gate(const struct loading *loading)
{
    struct ct_borrowed_thread *thread = loading->thread;
    struct ct_host *host = loading->host;
    uintptr_t in_head = thread->agent + offsetof(struct ct_agent_head, gate);
    uintptr_t gate = ct_host_word(host, in_head);
    size_t call = CT_ADD_CALL(thread, gate ? loading->getpid : loading->mmap, 0, CT_PAGE,
                              PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINTPTR_MAX, 0);
    if (ct_run_agent(thread, ct_now_ns() + CT_NS_PER_SECOND) != CT_CALLS_MADE)
        return false;
    gate = gate ? gate : thread->parcel.results[call];
    if (gate == (uintptr_t)MAP_FAILED)
        return ct_host_fail(host, "it is out of memory");
    thread->parcel.gate = gate;
    if (!ct_host_write(host, CT_IN_PARCEL(thread, gate), &gate, sizeof gate) ||
        !ct_host_write(host, in_head, &gate, sizeof gate))
        return false;
    if (read_gate(loading).has_handlers)
        return true;
    /* Registering waits for a fork that is under way. */
    CT_ADD_CALL(thread, loading->syscall, SYS_madvise, gate, CT_PAGE, MADV_WIPEONFORK);
    CT_ADD_CALL(thread, loading->register_atfork, ct_in_agent(thread->agent, ct_agent_before_fork),
                ct_in_agent(thread->agent, ct_agent_after_fork));
    ct_add_call(thread,
                (struct ct_remote_call){ .function = loading->getpid,
                                         .result_address =
                                             gate + offsetof(struct ct_agent_gate, has_handlers) });
    return ct_await_calls(thread) == CT_CALLS_MADE;
}

/*
 * A child that is forked while we use the loader gets it locked, or half way through. So forks wait
 * at a gate meanwhile, which is closed at a moment when none is under way.
 */
static bool close_gate_on_forks(const struct loading *loading)
{
    struct ct_ids tasks = ct_list_tasks(loading->host->pid);
    free(tasks.ids);
    if (tasks.count == 1)
        return true;
    if (!start_with_gate(loading))
        return false;
    for (int tries = 0; tries < GATE_TRIES && set_gate(loading, true); tries++) {
        if (read_gate(loading).forks <= 0)
            return true;
        set_gate(loading, false);
        usleep(GATE_REST_US);
    }
    return false;
}

static bool borrow_free_thread(struct loading *loading, struct ct_remote_unwinder *unwinder)
{
    struct ct_borrowed_thread *thread = loading->thread;
    struct ct_safe_point_search search = { .host = loading->host,
                                           .runtime = &loading->attachment->runtime,
                                           .library = loading->attachment->copy.range,
                                           .unwinder = unwinder,
                                           .start_ns = ct_now_ns() };
    while (ct_stop_at_safe_point(&search, &thread->tracee)) {
        if (ct_borrow(thread) && close_gate_on_forks(loading) && finds_loader_free(loading))
            return true;
        ct_give_back(thread);
    }
    return false;
}

static int make_memory_file(const struct loading *loading)
{
    struct ct_borrowed_thread *thread = loading->thread;
    uintptr_t name = thread->parcel.scratch;
    ct_host_write(loading->host, name, CT_ATTACHED_LIBRARY, sizeof CT_ATTACHED_LIBRARY);
    ct_add_call(thread, (struct ct_remote_call){
                            loading->syscall,
                            { SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING },
                            CT_IN_PARCEL(thread, descriptor) });
    return ct_await_calls(thread) == CT_CALLS_MADE ? (int)thread->parcel.descriptor : -1;
}

/* The second call fails, and so puts -1 where the agent would find the descriptor. */
static void add_closing(const struct loading *loading, int fd)
{
    struct ct_borrowed_thread *thread = loading->thread;
    CT_ADD_CALL(thread, loading->syscall, SYS_close, (uintptr_t)fd);
    ct_add_call(thread, (struct ct_remote_call){ loading->syscall,
                                                 { SYS_close, UINTPTR_MAX },
                                                 CT_IN_PARCEL(thread, descriptor) });
}

/* Returns the library's link map, or 0. */
static uintptr_t load_in_way(struct loading *loading, enum ct_delivery_way way)
{
    struct ct_borrowed_thread *thread = loading->thread;
    struct ct_delivery delivery;
    int fd = way == CT_IN_MEMORY_FILE ? make_memory_file(loading) : -1;
    if (way == CT_IN_MEMORY_FILE && fd < 0)
        return 0;
    bool is_delivered =
        ct_deliver(loading->host, &loading->attachment->settings->library, way, fd, &delivery) &&
        ct_host_write(loading->host, thread->parcel.scratch, delivery.path, sizeof delivery.path);
    size_t call = 0;
    if (is_delivered)
        call = CT_ADD_CALL(thread, loading->dlopen, thread->parcel.scratch, loading->mode);
    if (is_delivered && loading->dlerror)
        CT_ADD_CALL(thread, loading->dlerror, 0);
    if (fd >= 0)
        add_closing(loading, fd);
    bool is_done = thread->call_count && ct_await_calls(thread) == CT_CALLS_MADE && is_delivered;
    ct_delivery_end(&delivery);
    if (is_done && !thread->parcel.results[call] && loading->dlerror)
        ct_host_string(loading->host, thread->parcel.results[call + 1], loading->error,
                       sizeof loading->error);
    return is_done ? thread->parcel.results[call] : 0;
}

static bool load(struct loading *loading)
{
    struct ct_attachment *attachment = loading->attachment;
    uintptr_t handle = 0;
    for (enum ct_delivery_way way = 0;
         way < CT_DELIVERY_WAYS && !handle && !loading->host->failure[0]; way++)
        if (loading->can_deliver[way])
            handle = load_in_way(loading, way);
    if (!handle)
        return ct_host_fail(loading->host, "it could not load the library: %s",
                            loading->error[0] ? loading->error : "dlopen failed");
    /* The library's first segment is at address 0, and the link map starts with its bias. */
    attachment->copy = ct_library_copy_at(loading->host, ct_host_word(loading->host, handle));
    return true;
}

uintptr_t ct_borrow_and_load(struct ct_attachment *attachment, struct ct_remote_unwinder *unwinder,
                             struct ct_borrowed_thread *thread)
{
    struct ct_host *host = &attachment->host;
    struct loading loading = { .attachment = attachment, .host = host, .thread = thread };
    *thread = (struct ct_borrowed_thread){ .host = host,
                                           .runtime = &attachment->runtime,
                                           .agent = attachment->agent };
    for (enum ct_delivery_way way = 0; !attachment->copy.process && way < CT_DELIVERY_WAYS; way++)
        loading.can_deliver[way] = ct_can_deliver(host, &attachment->settings->library, way);
    if (!look_up_functions(&loading) || !borrow_free_thread(&loading, unwinder) ||
        !(attachment->copy.process || load(&loading)))
        return 0;
    set_gate(&loading, false); /* the library has its own */
    uintptr_t function =
        ct_host_word(host, attachment->copy.process + offsetof(struct ct_process_head, attach));
    if (!function)
        ct_host_fail(host, "it has loaded another copy of comptrace meanwhile. Try again");
    return function;
}
