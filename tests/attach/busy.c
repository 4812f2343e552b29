/*
 * A host to attach to, which ends with a message as soon as anything disturbs it. Each argument
 * starts a thread at one of the activities below. The main thread answers commands on stdin, unless
 * the first argument is "alone": then it does the second itself, until SIGTERM.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define CHECK(condition) check(condition, #condition)

enum { INPUT_SIZE = 2000, MARK = 12345, MOST_THREADS = 1024, MS = 1000000 };

static char input[INPUT_SIZE];
static atomic_bool is_ending;
static atomic_ulong longest_gap_ns;
static int end_event, descriptors_at_start;

static void check(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "disturbed: %s (errno %d)\n", what, errno);
        _exit(3);
    }
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 64; fd++)
        count += lseek(fd, 0, SEEK_CUR) >= 0 || errno != EBADF;
    return count;
}

__attribute__((noinline)) static void zstd_round_trip(void)
{
    char packed[INPUT_SIZE], unpacked[INPUT_SIZE];
    size_t size = ZSTD_compress(packed, sizeof packed, input, sizeof input, 1);
    CHECK(ZSTD_decompress(unpacked, sizeof unpacked, packed, size) == sizeof input);
    CHECK(memcmp(unpacked, input, sizeof input) == 0);
}

static void use_codecs(void)
{
    Bytef packed[INPUT_SIZE], unpacked[INPUT_SIZE];
    uLongf size = sizeof packed, unpacked_size = sizeof unpacked;
    zstd_round_trip();
    CHECK(compress2(packed, &size, (Bytef *)input, sizeof input, 1) == Z_OK);
    CHECK(uncompress(unpacked, &unpacked_size, packed, size) == Z_OK);
    CHECK(memcmp(unpacked, input, sizeof input) == 0);
}

/* These fail at once, so the thread is in a function's first bytes for much of the time. */
static void enter_codecs(void)
{
    for (int i = 0; i < 1000; i++)
        CHECK(deflate(NULL, Z_FINISH) == Z_STREAM_ERROR && inflate(NULL, 0) == Z_STREAM_ERROR &&
              deflateEnd(NULL) == Z_STREAM_ERROR);
}

static void allocate(void)
{
    char *volatile blocks[64];
    for (size_t i = 0; i < 64; i++)
        (blocks[i] = malloc(1100 + 97 * i))[0] = (char)i;
    for (size_t i = 0; i < 64; i++) {
        CHECK(blocks[i * 37 % 64][0] == (char)(i * 37 % 64));
        free(blocks[i * 37 % 64]);
    }
}

static void load_plugin(void)
{
    void *plugin = dlopen("liblz4.so.1", RTLD_NOW);
    char packed[2 * INPUT_SIZE];
    CHECK(plugin);
    int (*pack)(const char *, char *, int, int) =
        (int (*)(const char *, char *, int, int))dlsym(plugin, "LZ4_compress_default");
    CHECK(pack(input, packed, sizeof input, sizeof packed) > 0);
    CHECK(dlclose(plugin) == 0);
}

/* Not beside `dlopen`, whose work a child would inherit half done. */
static void fork_child(bool loads)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        if (loads) {
            CHECK(count_descriptors() == descriptors_at_start);
            load_plugin();
        }
        use_codecs();
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void fork_plainly(void)
{
    fork_child(false);
}

static void fork_and_load(void)
{
    fork_child(true);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void start_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* With glibc this signals every thread, and waits for each. */
static void set_user(void)
{
    CHECK(setuid(getuid()) == 0);
}

static int epoll;

/* A command that is killed just as it has stopped the thread cannot undo the EINTR. */
static void wait_in_epoll(void)
{
    struct epoll_event event;
    CHECK(epoll_wait(epoll, &event, 1, -1) == 1 || is_ending ||
          (errno == EINTR && getenv("ALLOW_EINTR")));
}

static void sleep_whole(void)
{
    uint64_t start = now_ns();
    if (nanosleep(&(struct timespec){ .tv_nsec = 20L * MS }, NULL) == 0)
        CHECK(now_ns() - start >= 20UL * MS);
    else
        CHECK(is_ending || (errno == EINTR && getenv("ALLOW_EINTR")));
}

static void read_event(void)
{
    uint64_t count;
    CHECK(read(end_event, &count, sizeof count) == sizeof count);
}

/* Sums that stay in registers, under a rounding mode and with an errno and a dlerror of its own. */
static void compute(void)
{
    typedef double vector __attribute__((vector_size(32)));
    static _Thread_local double expected;
    volatile double third = 1.0 / 3;
    sigset_t before, after;
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_function"));
    pthread_sigmask(SIG_BLOCK, NULL, &before);
    fesetround(FE_UPWARD);
    errno = MARK;
    vector a = { third, 1, 2, 3 }, b = a + 1;
    long double wide = third;
    for (int i = 0; i < 100000; i++) {
        a = a * 0.999 + b * 1e-3;
        b = b * 0.998 + a * 2e-3;
        wide += 1e-7L;
    }
    __asm__ volatile("" ::: "memory");
    double sum = a[0] + a[1] + a[2] + a[3] + b[0] + b[3] + (double)wide;
    CHECK(errno == MARK && fegetround() == FE_UPWARD);
    CHECK(expected == 0 || sum == expected);
    expected = sum;
    const char *error = dlerror();
    CHECK(error && strstr(error, "no_such_function"));
    pthread_sigmask(SIG_BLOCK, NULL, &after);
    CHECK(memcmp(&before, &after, sizeof(uint64_t)) == 0);
}

static _Thread_local atomic_uint signals_taken;

/* It lingers, so that the thread is often stopped in here, with any place to return to. */
static void on_signal(int number)
{
    signals_taken += number == SIGUSR1;
    for (uint64_t start = now_ns(); now_ns() - start < MS / 10;)
        continue;
}

/* None may be lost. */
static void signal_self(void)
{
    unsigned before = signals_taken;
    CHECK(raise(SIGUSR1) == 0 && signals_taken == before + 1);
}

static void enter_codecs_under_signals(void)
{
    static _Thread_local timer_t timer;
    static _Thread_local bool has_timer;
    if (!has_timer) {
        struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF };
        event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
        const struct timespec interval = { .tv_nsec = MS / 4 };
        CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
        CHECK(timer_settime(timer, 0, &(struct itimerspec){ interval, interval }, NULL) == 0);
        has_timer = true;
    }
    enter_codecs();
}

/* For the benchmark: how much later than asked it wakes. */
static void measure_gap(void)
{
    static _Thread_local uint64_t last;
    nanosleep(&(struct timespec){ .tv_nsec = MS / 2 }, NULL);
    uint64_t now = now_ns(), gap = last ? now - last : 0, longest = longest_gap_ns;
    while (gap > longest && !atomic_compare_exchange_weak(&longest_gap_ns, &longest, gap))
        continue;
    last = now;
}

typedef void activity(void);

static activity *activity_named(const char *name)
{
    static const struct {
        const char *name;
        activity *step;
    } all[] = {
        { "codecs", use_codecs },    { "entries", enter_codecs },
        { "malloc", allocate },      { "dlopen", load_plugin },
        { "fork", fork_plainly },    { "fork-and-load", fork_and_load },
        { "threads", start_thread }, { "setuid", set_user },
        { "epoll", wait_in_epoll },  { "sleep", sleep_whole },
        { "read", read_event },      { "compute", compute },
        { "signals", signal_self },  { "entries-under-signals", enter_codecs_under_signals },
        { "gaps", measure_gap }
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(all[i].name, name) == 0)
            return all[i].step;
    check(false, "a known activity");
    return NULL;
}

static void *repeat(void *name)
{
    for (activity *step = activity_named(name); !is_ending;)
        step();
    return NULL;
}

static void end(int unused)
{
    (void)unused;
    is_ending = true;
    eventfd_write(end_event, MOST_THREADS);
}

static void answer_commands(void)
{
    char line[64];
    while (fgets(line, sizeof line, stdin)) {
        long count = strtol(line, NULL, 10);
        for (long i = 0; i < count; i++)
            zstd_round_trip();
        if (strcmp(line, "plugin\n") == 0)
            load_plugin();
        printf("%lu\n", atomic_exchange(&longest_gap_ns, 0));
        fflush(stdout);
    }
    CHECK(!ferror(stdin));
}

int main(int argc, char **argv)
{
    static pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < sizeof input; i++)
        input[i] = (char)('a' + i * i % 23 % 7);
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGPROF, &action, NULL);
    action.sa_handler = end;
    sigaction(SIGTERM, &action, NULL);
    end_event = eventfd(0, EFD_SEMAPHORE);
    epoll = epoll_create1(0);
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, end_event, &(struct epoll_event){ EPOLLIN, { 0 } }) == 0);
    descriptors_at_start = count_descriptors();

    bool is_alone = argc == 3 && strcmp(argv[1], "alone") == 0;
    for (int i = 1; i < argc && !is_alone; i++)
        CHECK(i < MOST_THREADS && pthread_create(&threads[i], NULL, repeat, argv[i]) == 0);
    puts("ready");
    fflush(stdout);
    if (is_alone)
        repeat(argv[2]);
    else
        answer_commands();
    end(0);
    for (int i = 1; i < argc && !is_alone; i++)
        pthread_join(threads[i], NULL);
    CHECK(count_descriptors() == descriptors_at_start);
    puts("unharmed");
    return 0;
}
