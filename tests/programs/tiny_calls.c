/*
 * Decompresses 7 bytes to 6, which is so quick that much of the time goes into counting it.
 *
 * tiny_calls marked N        makes N calls, each before a raise of SIGUSR1, for stepper.c
 * tiny_calls crowd FILE N    makes N thousand calls in each of many threads, which change their
 * CPUs and get signals that call too. FILE keeps how many have begun and returned.
 */
#include <fcntl.h>
#include <lz4.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, BATCH = 1000, TIMER_US = 100 };

static struct {
    _Atomic uint64_t begun, returned;
} * tally;
static unsigned long batches;

static void call(void)
{
    char out[16];
    if (LZ4_decompress_safe("\x60spread", out, 7, sizeof out) != 6)
        abort();
}

static void call_many(uint64_t count)
{
    tally->begun += count;
    for (uint64_t i = 0; i < count; i++)
        call();
    tally->returned += count;
}

static void on_timer(int number)
{
    (void)number;
    call_many(1);
}

static void *wander(void *unused)
{
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (unsigned long batch = 0, cpu = 0; batch < batches; batch++) {
        do
            cpu = (cpu + 1) % CPU_SETSIZE;
        while (!CPU_ISSET(cpu, &allowed));
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (batch % 16 == 0)
            sched_setaffinity(0, sizeof one, batch % 32 ? &one : &allowed);
        call_many(BATCH);
    }
    return unused;
}

static int crowd(const char *path)
{
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    call_many(BATCH);
    pid_t child = fork();
    pthread_t threads[THREADS];
    sigset_t timer;
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_timer, .sa_flags = SA_RESTART }, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, wander, NULL);
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &timer, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, TIMER_US }, { 0, TIMER_US } }, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int status = 0;
    return child && (waitpid(child, &status, 0) != child || status);
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "crowd") == 0) {
        batches = strtoul(argv[3], NULL, 10);
        return crowd(argv[2]);
    }
    for (long left = argc == 3 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--) {
        call();
        raise(SIGUSR1);
    }
    return argc != 3;
}
