/* Counts calls of three functions of libc: as a preload, in a program, or under the linker's
 * --wrap. */
#include "../host.h"

#ifdef LINKER_WRAPS
#define WRAPPER(name) __asm__("__wrap_" #name)
#define NEXT(name) real_##name
__typeof__(prctl) real_prctl __asm__("__real_prctl");
__typeof__(syscall) real_syscall __asm__("__real_syscall");
__typeof__(pthread_create) real_pthread_create __asm__("__real_pthread_create");
#else
#define WRAPPER(name) __asm__(#name)
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#endif

atomic_int wrapped_calls[3];

int counting_prctl(int option, long a, long b, long c, long d) WRAPPER(prctl);
long counting_syscall(long number, long a, long b, long c, long d, long e, long f) WRAPPER(syscall);
__typeof__(pthread_create) counting_pthread_create WRAPPER(pthread_create);

int counting_prctl(int option, long a, long b, long c, long d)
{
    wrapped_calls[0]++;
    return NEXT(prctl)(option, a, b, c, d);
}

long counting_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    wrapped_calls[1]++;
    return NEXT(syscall)(number, a, b, c, d, e, f);
}

int counting_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*run)(void *), void *argument)
{
    wrapped_calls[2]++;
    return NEXT(pthread_create)(thread, attributes, run, argument);
}
