/* libc's pthread_create, passed on unchanged. It tells us of the threads that a codec starts. */
#include <errno.h>

#include "loader/glibc.h"
#include "loader/lookup.h"
#include "process/thread.h"
#include "process/workers.h"

#ifdef CT_ARCHIVE

/* Weak, since a program may wrap it too. */
__attribute__((weak, visibility("protected"))) __typeof__(pthread_create)
    ct_create_thread __asm__("__wrap_pthread_create");
__typeof__(pthread_create) ct_real_create_thread __asm__("__real_pthread_create");

static __typeof__(pthread_create) *real_function(void)
{
    return ct_real_create_thread;
}

#else

CT_EXPORT __typeof__(pthread_create) ct_create_thread __asm__("pthread_create");

static __typeof__(pthread_create) *real_function(void)
{
    static _Atomic uintptr_t known;
    const struct link_map *holder;
    uintptr_t found = CT_LOAD(known);
    if (!found)
        found = ct_lookup_after_us("pthread_create", &holder);
    /* A plugin with RTLD_DEEPBIND has brought us in after libc, or one has brought libpthread. */
    if (!found)
        found = ct_glibc_function("libpthread.so.0", "pthread_create");
    CT_STORE(known, found);
    return (__typeof__(pthread_create) *)found;
}

#endif

int ct_create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                     void *argument)
{
    __typeof__(pthread_create) *real = real_function();
    const struct ct_active_call *active = &ct_thread()->active;
    if (CT_LIKELY(!active->kind.has_workers || CT_STACK_POINTER() >= active->stack_pointer))
        return real ? real(thread, attributes, run, argument) : EAGAIN;
    int error = real(thread, attributes, run, argument);
    struct ct_profile *profile = CT_LOAD(ct_process->profile);
    if (!error && !ct_workers_add(active->context, *thread))
        ct_profile_note(profile, active->kind.codec, CT_NOTE_WORKERS_UNSEEN);
    return error;
}
