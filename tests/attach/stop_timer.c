/*
 * Preloaded into the command, it times each thread from being seized to being let go. At exit it
 * prints the longest time of a borrowed thread, and of any other, in nanoseconds. Then comes the
 * CPU time that the last borrowed thread and the tracer used meanwhile, which a busy machine
 * changes less.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <time.h>

enum { SLOTS = 1 << 16 };

static struct {
    long seized_ns, first_cpu_ns;
    bool is_borrowed;
} threads[SLOTS];
static long longest_ns[2], borrowed_cpu_ns;

static long read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

/* A stopped thread's, and ours. */
static long cpu_ns(pid_t id)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/schedstat", id);
    FILE *file = fopen(text, "re");
    long ns = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return ns + read_ns(CLOCK_THREAD_CPUTIME_ID);
}

long ptrace(enum __ptrace_request request, ...)
{
    static __typeof__(ptrace) *real;
    va_list list;
    va_start(list, request);
    pid_t id = va_arg(list, pid_t);
    void *address = va_arg(list, void *), *data = va_arg(list, void *);
    va_end(list);
    if (!real)
        real = (__typeof__(ptrace) *)dlsym(RTLD_NEXT, "ptrace");
    __typeof__(*threads) *thread = &threads[id % SLOTS];
    if (request == PTRACE_SEIZE)
        *thread = (__typeof__(*threads)){ .seized_ns = now_ns(),
                                          .first_cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) };
    if (request == PTRACE_CONT && !thread->is_borrowed)
        thread->first_cpu_ns += cpu_ns(id) - read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (request == PTRACE_DETACH && thread->is_borrowed)
        borrowed_cpu_ns = cpu_ns(id) - thread->first_cpu_ns;
    thread->is_borrowed |= request == PTRACE_CONT;
    if (request == PTRACE_DETACH && now_ns() - thread->seized_ns > longest_ns[thread->is_borrowed])
        longest_ns[thread->is_borrowed] = now_ns() - thread->seized_ns;
    return real(request, id, address, data);
}

__attribute__((destructor)) static void tell_times(void)
{
    printf("%ld %ld %ld\n", longest_ns[true], longest_ns[false], borrowed_cpu_ns);
}
