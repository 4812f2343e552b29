/*
 * Before 2.34 these are in libpthread. We do not bring it in, since it installs signal handlers and
 * makes other libraries lock. A host without it has one thread, but may load it with a plugin.
 */
#include <errno.h>
#include <pthread.h>

#include "base/compiler.h"
#include "loader/fork_gate.h"
#include "loader/glibc.h"
#include "loader/old_glibc/wrap.h"

CT_WRAP(pthread_mutex_trylock);
CT_WRAP(pthread_getcpuclockid);
CT_WRAP(pthread_key_create);
CT_WRAP(pthread_key_delete);
CT_WRAP(pthread_getspecific);
CT_WRAP(pthread_setspecific);

enum function { GETCPUCLOCKID, KEY_CREATE, KEY_DELETE, GETSPECIFIC, SETSPECIFIC, FUNCTIONS };

/* From a libpthread that came after us, and is never unloaded. 0 until there is a second thread. */
static uintptr_t late_function(enum function function, const char *name)
{
    static _Atomic uintptr_t known[FUNCTIONS];
    uintptr_t found = CT_LOAD(known[function]);
    if (!found && !ct_is_single_threaded()) {
        found = ct_glibc_function("libpthread.so.0", name);
        CT_STORE(known[function], found);
    }
    return found;
}

#define LATE(function, name) ((__typeof__(name) *)late_function(function, #name))

int ct_wrap_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (ct_real_pthread_mutex_trylock)
        return ct_real_pthread_mutex_trylock(mutex);
    __typeof__(pthread_mutex_trylock) *late =
        (__typeof__(late))ct_glibc_function("libpthread.so.0", "pthread_mutex_trylock");
    /* Without libpthread, libc's pthread_mutex_lock and pthread_mutex_unlock do nothing either. */
    return late ? late(mutex) : 0;
}

int ct_wrap_pthread_getcpuclockid(pthread_t thread, clockid_t *clock)
{
    if (ct_real_pthread_getcpuclockid)
        return ct_real_pthread_getcpuclockid(thread, clock);
    __typeof__(pthread_getcpuclockid) *late = LATE(GETCPUCLOCKID, pthread_getcpuclockid);
    return late ? late(thread, clock) : ENOSYS;
}

/*
 * Keys of our own. The first thread's value is kept here. Once another thread sets one, there is a
 * libpthread, and the key gets a real one behind it.
 */
static struct key {
    void (*destructor)(void *);
    void *first_value;
    _Atomic pthread_key_t real_plus_one;
    atomic_bool taken;
} keys[4];
static _Atomic pthread_t first_thread;

int ct_wrap_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    if (ct_real_pthread_key_create)
        return ct_real_pthread_key_create(key, destructor);
    for (pthread_key_t each = 0; each < CT_COUNT(keys); each++) {
        if (!atomic_exchange(&keys[each].taken, true)) {
            keys[each].destructor = destructor;
            keys[each].first_value = NULL;
            *key = each;
            return 0;
        }
    }
    return EAGAIN;
}

static int delete_real(pthread_key_t real)
{
    __typeof__(pthread_key_delete) *late = LATE(KEY_DELETE, pthread_key_delete);
    return late ? late(real) : EINVAL;
}

int ct_wrap_pthread_key_delete(pthread_key_t key)
{
    if (ct_real_pthread_key_delete)
        return ct_real_pthread_key_delete(key);
    pthread_key_t real = atomic_exchange(&keys[key].real_plus_one, 0);
    atomic_store(&keys[key].taken, false);
    return real ? delete_real(real - 1) : 0;
}

void *ct_wrap_pthread_getspecific(pthread_key_t key)
{
    if (CT_LIKELY(ct_real_pthread_getspecific))
        return ct_real_pthread_getspecific(key);
    if (pthread_self() == CT_LOAD(first_thread))
        return keys[key].first_value;
    pthread_key_t real = atomic_load(&keys[key].real_plus_one);
    __typeof__(pthread_getspecific) *late = LATE(GETSPECIFIC, pthread_getspecific);
    return real && late ? late(real - 1) : NULL;
}

/* One more than the real key, or 0 if there can be none. */
static pthread_key_t make_real(struct key *key)
{
    pthread_key_t real = atomic_load(&key->real_plus_one), made;
    __typeof__(pthread_key_create) *create = LATE(KEY_CREATE, pthread_key_create);
    if (real || !create || create(&made, key->destructor) != 0)
        return real;
    if (atomic_compare_exchange_strong(&key->real_plus_one, &real, made + 1))
        return made + 1;
    delete_real(made);
    return real;
}

int ct_wrap_pthread_setspecific(pthread_key_t key, const void *value)
{
    if (ct_real_pthread_setspecific)
        return ct_real_pthread_setspecific(key, value);
    if (ct_is_single_threaded())
        CT_STORE(first_thread, pthread_self());
    if (pthread_self() == CT_LOAD(first_thread)) {
        keys[key].first_value = (void *)value;
        return 0;
    }
    pthread_key_t real = make_real(&keys[key]);
    __typeof__(pthread_setspecific) *late = LATE(SETSPECIFIC, pthread_setspecific);
    return real && late ? late(real - 1, value) : ENOMEM;
}
