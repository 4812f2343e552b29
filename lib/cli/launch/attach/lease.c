/*
 * When a thread ends, the kernel clears the word that it has named to set_tid_address, provided
 * that another thread still uses the memory. So two threads name it, and do nothing else.
 */
#include "cli/launch/attach/lease.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os.h"

enum { KEEPERS = 2, KEEPER_STACK_SIZE = 256 << 10 };

static sem_t keeper_is_ready;

static void *keep(void *lease)
{
    ct_signals_block();
    syscall(SYS_set_tid_address, lease);
    sem_post(&keeper_is_ready);
    for (;;)
        pause();
    return NULL;
}

ct_word *ct_lease_prepare(void)
{
    ct_word *lease = ct_map_private(CT_PAGE);
    pthread_attr_t attributes;
    pthread_t keeper;
    int error = lease ? 0 : ENOMEM;
    sem_init(&keeper_is_ready, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, KEEPER_STACK_SIZE);
    for (int i = 0; i < KEEPERS && !error; i++) {
        error = pthread_create(&keeper, &attributes, keep, (void *)lease);
        while (!error && sem_wait(&keeper_is_ready) != 0)
            continue;
    }
    pthread_attr_destroy(&attributes);
    errno = error;
    return error ? NULL : lease;
}

bool ct_lease_grant(ct_word *lease, int fd)
{
    if (mmap((void *)lease, CT_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
        MAP_FAILED)
        return false;
    atomic_store(lease, 1);
    return true;
}
