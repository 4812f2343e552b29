#include "process/label_store.h"

#include <sys/mman.h>

#include "base/os.h"

/* So many threads at once get a record without a system call. Each further one maps its own. */
enum { POOL_SIZE = 1024 };

struct record {
    struct ct_labels labels;
    bool is_ending;
};

CT_TABLE static struct record pool[POOL_SIZE];
CT_TABLE static atomic_bool taken[POOL_SIZE];
/* Made for the first label, so that a host that sets none keeps all its keys. */
static _Atomic pthread_key_t key_plus_one;

static struct record *take_record(void)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        if (!CT_LOAD(taken[i]) && !atomic_exchange(&taken[i], true)) {
            pool[i].labels.size = 0;
            pool[i].is_ending = false;
            return &pool[i];
        }
    }
    return ct_map_private(sizeof(struct record));
}

static void give_back(struct record *record)
{
    if ((uintptr_t)record - (uintptr_t)pool < sizeof pool)
        atomic_store(&taken[record - pool], false);
    else
        munmap(record, sizeof *record);
}

/* It waits for the next round, since the destructors of the host's own keys may yet compress. */
static void at_thread_end(void *value)
{
    struct record *record = value;
    bool is_first_round = !record->is_ending;
    record->is_ending = true;
    if (!is_first_round || pthread_setspecific(atomic_load(&key_plus_one) - 1, record) != 0)
        give_back(record);
}

static bool make_key(void)
{
    pthread_key_t key, none = 0;
    if (!atomic_load(&key_plus_one) && pthread_key_create(&key, at_thread_end) == 0 &&
        !atomic_compare_exchange_strong(&key_plus_one, &none, key + 1))
        pthread_key_delete(key);
    return atomic_load(&key_plus_one);
}

static struct record *attach_record(void)
{
    struct record *record = make_key() ? take_record() : NULL;
    if (!record || pthread_setspecific(atomic_load(&key_plus_one) - 1, record) == 0)
        return record;
    give_back(record);
    return NULL;
}

struct ct_labels *ct_own_label_record(bool take)
{
    pthread_key_t key = atomic_load(&key_plus_one);
    struct record *record = key ? pthread_getspecific(key - 1) : NULL;
    if (!record && take) {
        struct ct_host_state host_state = ct_host_state_save();
        record = attach_record();
        ct_host_state_restore(host_state);
    }
    return record ? &record->labels : NULL;
}

const struct ct_labels *ct_thread_labels(void)
{
    static const struct ct_labels none;
    const struct ct_labels *labels = ct_label_record(false);
    return labels ? labels : &none;
}

/* A thread that ends later must not call into an unmapped plugin. This runs after its own code. */
__attribute__((destructor(101))) static void delete_key(void)
{
    pthread_key_t key = ct_may_be_unloaded ? atomic_exchange(&key_plus_one, 0) : 0;
    if (key)
        pthread_key_delete(key - 1);
}
