/* errno, dlerror, floating-point state and a pending cancellation survive every call. */
#include "host.h"

#include <fenv.h>

static void *watch(void *context)
{
    static const int errors[] = { EDOM, 0, ENOENT, EINTR };
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_symbol"));
    for (size_t call = 0; call < 200; call++) {
        errno = errors[call % COUNT(errors)];
        host_compress(context, 1);
        CHECK(errno == errors[call % COUNT(errors)]);
    }
    CHECK(!fetestexcept(FE_ALL_EXCEPT) && fegetround() == FE_UPWARD);
    const char *pending = dlerror();
    CHECK(pending && strstr(pending, "no_such_symbol"));
    return NULL;
}

static void *compress_while_cancelled(void *finished)
{
    pthread_cancel(pthread_self());
    host_compress(NULL, 50);
    *(bool *)finished = true;
    pthread_testcancel();
    return NULL;
}

int main(void)
{
    CHECK(errno == 0 && !dlerror());
    host_start();
    bool finished = false;
    CHECK(join_thread(start_thread(compress_while_cancelled, &finished)) == PTHREAD_CANCELED &&
          finished);
    join_thread(start_thread(watch, static_context()));
    watch(NULL);
    errno = EDOM;
    pid_t child = host_fork();
    if (child == 0) {
        CHECK(errno == EDOM);
        watch(NULL);
        exit(0);
    }
    CHECK(host_wait(child) == 0);
    return host_finish();
}
