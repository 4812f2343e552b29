/*
 * Waits once, in the way that its argument names, and says how that ended. It ends with status 0
 * only if nothing but its own signal, SIGUSR1, has disturbed it.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_signalled;

static void on_signal(int number)
{
    is_signalled = number;
}

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void wait_for_line(int unused)
{
    char byte;
    (void)unused;
    is_signalled = write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &byte, 1) >= 0;
}

static int compare_slowly(const void *one, const void *other)
{
    wait_for_line(0);
    return one < other;
}

/* The time that it has left tells whether a sleep began again. */
static int sleep_long(void)
{
    enum { SECONDS = 1000 };
    struct timespec start, end, left;
    clock_gettime(CLOCK_MONOTONIC, &start);
    say_ready();
    if (nanosleep(&(struct timespec){ .tv_sec = SECONDS }, &left) == 0 || !is_signalled)
        return 1;
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", (double)(end.tv_sec + left.tv_sec - start.tv_sec - SECONDS) +
                       (double)(end.tv_nsec + left.tv_nsec - start.tv_nsec) / 1e9);
    return 0;
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    struct epoll_event event;
    sigset_t signals, none;
    sigemptyset(&none);
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
    if (strcmp(way, "sleep") == 0)
        return sleep_long();
    if (strcmp(way, "handler") == 0) {
        signal(SIGUSR2, wait_for_line);
        return raise(SIGUSR2) != 0 || !is_signalled;
    }
    if (strcmp(way, "callback") == 0) {
        qsort((char[2]){ 0 }, 2, 1, compare_slowly);
        return !is_signalled;
    }
    if (strcmp(way, "masked") == 0) {
        sigprocmask(SIG_BLOCK, &signals, NULL);
        say_ready();
        sigsuspend(&none);
        sigprocmask(SIG_BLOCK, NULL, &signals);
        return !is_signalled || !sigismember(&signals, SIGUSR1) || sigismember(&signals, SIGTERM);
    }
    int epoll = epoll_create1(0);
    say_ready();
    return !(epoll_wait(epoll, &event, 1, -1) < 0 && errno == EINTR && is_signalled);
}
