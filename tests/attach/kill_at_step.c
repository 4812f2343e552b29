/*
 * Preloaded into the command, it kills that just before its step number KILL_AT_STEP. A step is a
 * call that acts on the host or waits for it. With 0, it prints the number of steps at exit.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static long steps, fatal_step;

__attribute__((constructor)) static void read_step(void)
{
    const char *step = getenv("KILL_AT_STEP");
    fatal_step = step ? strtol(step, NULL, 10) : 0;
}

__attribute__((destructor)) static void tell_steps(void)
{
    printf("%ld\n", steps);
}

static void step(void)
{
    if (++steps == fatal_step)
        kill(getpid(), SIGKILL);
}

long ptrace(enum __ptrace_request request, ...)
{
    va_list list;
    va_start(list, request);
    pid_t id = va_arg(list, pid_t);
    void *address = va_arg(list, void *), *data = va_arg(list, void *);
    va_end(list);
    step();
    return REAL(ptrace)(request, id, address, data);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    step();
    return REAL(pwrite)(fd, bytes, size, offset);
}

int ftruncate(int fd, off_t size)
{
    step();
    return REAL(ftruncate)(fd, size);
}

int waitid(idtype_t type, id_t id, siginfo_t *event, int options)
{
    step();
    return REAL(waitid)(type, id, event, options);
}
