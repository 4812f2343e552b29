/* Uses the functions of libc that the library passes on. Something else may wrap them as well. */
#include "host.h"

#include <sys/syscall.h>

/* Of plugins/libc-wrappers.c: its calls of prctl, syscall and pthread_create. */
extern atomic_int wrapped_calls[3] __attribute__((weak));

static void use_prctl(void)
{
    char name[16] = "";
    errno = EDOM;
    CHECK(prctl(PR_SET_NAME, "renamed") == 0 && prctl(PR_GET_NAME, name) == 0);
    CHECK(strcmp(name, "renamed") == 0 && prctl(PR_GET_DUMPABLE) == 1 && errno == EDOM);
    /* The kernel insists that even the last argument is 0. */
    CHECK(prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) >= 0);
    CHECK(prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 1L) == -1 && errno == EINVAL);
}

static void use_syscall(void)
{
    long page = getpagesize(), fd = memfd_create("pages", 0);
    CHECK(pwrite((int)fd, "x", 1, page) == 1);
    errno = EDOM;
    CHECK(syscall(SYS_getpid) == getpid());
    long address = syscall(SYS_mmap, NULL, page, PROT_READ, MAP_PRIVATE, fd, page);
    CHECK(address != -1 && *(const char *)address == 'x' && errno == EDOM);
    CHECK(syscall(SYS_close, -1) == -1 && errno == EBADF);
    CHECK(syscall(-1) == -1 && errno == ENOSYS);
}

static void *compress_and_return(void *argument)
{
    host_compress(NULL, 20);
    return argument;
}

static void use_pthread_create(void)
{
    static int result;
    errno = EDOM;
    pthread_t thread = start_thread(compress_and_return, &result);
    CHECK(errno == EDOM && join_thread(thread) == &result);
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, (size_t)1 << 60) == 0);
    CHECK(pthread_create(&thread, &attributes, compress_and_return, NULL) == EAGAIN);
    pthread_attr_destroy(&attributes);
}

static void expect_wrapped(void (*use)(void), size_t function, int calls)
{
    int before = wrapped_calls ? wrapped_calls[function] : 0;
    use();
    CHECK(!dlerror());
    CHECK(wrapped_calls ? wrapped_calls[function] - before == calls : !getenv("MUST_BE_WRAPPED"));
}

int main(void)
{
    host_start();
    expect_wrapped(use_prctl, 0, 5);
    expect_wrapped(use_syscall, 1, 4);
    expect_wrapped(use_pthread_create, 2, 2);
    return host_finish();
}
