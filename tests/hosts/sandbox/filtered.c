/* Gets a seccomp filter in the way that its argument names, and then makes calls of every kind. */
#include "../../../lib/base/syscall.h"
#include "../filter.h"

#include <seccomp.h>
#include <semaphore.h>

enum { THREADS = 3, SHORT_CALLS = 11000, LONG_SIZE = 1 << 20, CONTEXT_SIZE = 4 << 20 };

static char text[LONG_SIZE];
static _Thread_local char packed[LONG_SIZE / 4];
static ZSTD_CCtx *contexts[THREADS + 1];
static atomic_bool is_installed;
static sem_t progress, never;

static void prepare(void)
{
    static _Alignas(64) char memory[COUNT(contexts)][CONTEXT_SIZE];
    host_start();
    for (size_t i = 0; i < COUNT(contexts); i++) {
        CHECK((contexts[i] = ZSTD_initStaticCCtx(memory[i], CONTEXT_SIZE)));
        CHECK(!ZSTD_isError(ZSTD_CCtx_setParameter(contexts[i], ZSTD_c_compressionLevel, 1)));
    }
    for (size_t i = 0; i < LONG_SIZE; i++)
        text[i] = (char)(i % 61 ? i % 7 : i * i >> 9);
    CHECK(sem_init(&progress, 0, 0) == 0 && sem_init(&never, 0, 0) == 0);
}

static void compress_whole(ZSTD_CCtx *context, size_t size)
{
    CHECK(!ZSTD_isError(ZSTD_compressCCtx(context, packed, sizeof packed, text, size, 1)));
    host_count(size);
}

static void compress_stream(ZSTD_CCtx *context)
{
    ZSTD_outBuffer out = { packed, sizeof packed, 0 };
    for (size_t done = 0; done < LONG_SIZE; done += INPUT_SIZE)
        for (ZSTD_inBuffer in = { text + done, INPUT_SIZE, 0 }; in.pos < in.size;)
            CHECK(!ZSTD_isError(ZSTD_compressStream(context, &out, &in)));
    for (size_t left; (left = ZSTD_endStream(context, &out));)
        CHECK(!ZSTD_isError(left));
    host_count(LONG_SIZE);
}

/* Long and streamed calls come both during the warm-up and after it. */
static void work(ZSTD_CCtx *context)
{
    for (int i = 0; i < SHORT_CALLS; i++) {
        compress_whole(context, 100);
        if (i % 2000 == 0) {
            compress_whole(context, LONG_SIZE);
            compress_stream(context);
        }
    }
}

static void by_prctl(void)
{
    install_by_prctl(ONE_THREAD);
}

static void by_syscall(void)
{
    CHECK(install_by_syscall(ONE_THREAD, 0) == 0);
}

static void by_prctl_through_syscall(void)
{
    CHECK(syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter_program(ONE_THREAD)) == 0);
}

static void with_listener(void)
{
    CHECK(install_by_syscall(ONE_THREAD, SECCOMP_FILTER_FLAG_NEW_LISTENER) > 0);
}

static void by_libseccomp(void)
{
    static const int calls[] = { SYS_rt_sigprocmask, SYS_write, SYS_exit_group };
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    for (size_t i = 0; i < COUNT(calls); i++)
        CHECK(seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0) == 0);
    CHECK(seccomp_load(filter) == 0);
}

static void *work_across_the_install(void *context)
{
    compress_whole(context, INPUT_SIZE);
    sem_post(&progress);
    while (!is_installed)
        compress_whole(context, LONG_SIZE / 16);
    compress_whole(context, LONG_SIZE);
    compress_stream(context);
    sem_post(&progress);
    sem_wait(&never); /* a thread's end would need more system calls */
    return NULL;
}

static void wait_for_threads(int count)
{
    while (count-- > 0)
        CHECK(sem_wait(&progress) == 0);
}

static void for_all_threads(void)
{
    for (int i = 1; i <= THREADS; i++)
        start_thread(work_across_the_install, contexts[i]);
    wait_for_threads(THREADS);
    CHECK(install_by_syscall(MANY_THREADS, SECCOMP_FILTER_FLAG_TSYNC) == 0);
    is_installed = true;
    wait_for_threads(THREADS);
}

/* zstd's threads need many system calls of their own. Debian's libzstd.a has no threads. */
static void between_threaded_frames(void)
{
    ZSTD_CCtx *early = ZSTD_createCCtx(), *late = ZSTD_createCCtx();
    CHECK(ZSTD_CCtx_setParameter(early, ZSTD_c_nbWorkers, 2) == 2);
    CHECK(ZSTD_CCtx_setParameter(late, ZSTD_c_nbWorkers, 2) == 2);
    compress_stream(early);
    CHECK(install_by_syscall(ALL_BUT_CLOCK, SECCOMP_FILTER_FLAG_TSYNC) == 0);
    compress_stream(early);
    compress_stream(late);
    ZSTD_freeCCtx(early);
    ZSTD_freeCCtx(late);
}

static void fork_and_work(void (*in_child)(void))
{
    pid_t child = host_fork();
    if (child == 0) {
        if (in_child)
            in_child();
        work(contexts[0]);
        exit(0);
    }
    CHECK(host_wait(child) == 0);
}

static void in_child(void)
{
    fork_and_work(by_prctl);
}

static void before_fork(void)
{
    install_by_prctl(ALL_BUT_CLOCK);
    fork_and_work(NULL);
}

static void before_exec(void)
{
    install_by_prctl(ALL_BUT_CLOCK);
    CHECK(execl("/proc/self/exe", "filtered", "none", NULL) == 0);
}

static void allowing_the_clock(void)
{
    install_by_prctl(WITH_CLOCK);
}

static void fail_to_install(void)
{
    struct sock_fprog empty = { 0 };
    errno = 0;
    CHECK(install_by_syscall(ONE_THREAD, 1U << 30) == -1 && errno == EINVAL);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) == -1 && errno == EFAULT);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &empty) == -1 && errno == EINVAL);
}

static void *keep_a_filter_unseen(void *unused)
{
    CHECK(CT_SYSCALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
                     (long)filter_program(ALL_BUT_CLOCK)) == 0);
    sem_post(&progress);
    sem_wait(&never);
    return unused;
}

/* The kernel answers with the id of the thread whose own filter is in the way. */
static void fail_for_all_threads(void)
{
    start_thread(keep_a_filter_unseen, NULL);
    wait_for_threads(1);
    CHECK(install_by_syscall(ONE_THREAD, SECCOMP_FILTER_FLAG_TSYNC) > 0);
}

/* Nothing is allowed here but to write and to end the thread. */
static void strict_mode(void)
{
    pid_t child = host_fork();
    if (child == 0)
        syscall(SYS_exit, prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
    CHECK(host_wait(child) == 0);
}

static const struct {
    const char *name;
    void (*install)(void);
} ways[] = {
    { "prctl", by_prctl },
    { "syscall", by_syscall },
    { "prctl-through-syscall", by_prctl_through_syscall },
    { "listener", with_listener },
    { "libseccomp", by_libseccomp },
    { "all-threads", for_all_threads },
    { "workers", between_threaded_frames },
    { "in-child", in_child },
    { "before-fork", before_fork },
    { "before-exec", before_exec },
    { "allows-clock", allowing_the_clock },
    { "fails", fail_to_install },
    { "fails-for-all-threads", fail_for_all_threads },
    { "strict-child", strict_mode },
};

static void before_constructors(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "before-constructors") == 0) {
        prepare();
        by_prctl();
    }
}

__attribute__((used, section(".preinit_array"))) static void (*const first)(int, char **) =
    before_constructors;

int main(int argc, char **argv)
{
    if (!host_total)
        prepare();
    for (size_t i = 0; i < COUNT(ways); i++)
        if (strcmp(argv[argc - 1], ways[i].name) == 0)
            ways[i].install();
    work(contexts[0]);
    return host_finish();
}
