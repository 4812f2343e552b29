/*
 * Uses restartable sequences itself, as an allocator may: in glibc's area, or in one of its own
 * where glibc has registered none.
 */
#include "host.h"

#include <sys/rseq.h>
#include <sys/syscall.h>

enum { OWN_SIGNATURE = 0x0badcafe, AREA_SIZE = 32 };

static void on_signal(int number)
{
    (void)number;
}

int main(void)
{
    static struct rseq own_area;
    static uint32_t signature[2];
    static struct rseq_cs sequence;
    host_start();
    CHECK(signal(SIGUSR1, on_signal) != SIG_ERR);
    volatile struct rseq *area =
        (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    signature[0] = __rseq_size ? RSEQ_SIG : OWN_SIGNATURE;
    if (!__rseq_size) {
        area = &own_area;
        CHECK(syscall(SYS_rseq, area, AREA_SIZE, 0, OWN_SIGNATURE) == 0);
    }
    sequence.start_ip = sequence.abort_ip = (uintptr_t)&signature[1];

    /* At each signal the kernel checks the sequence, and kills us if its signature is another. */
    for (int round = 0; round < 200; round++) {
        host_compress(NULL, 1);
        CHECK(raise(SIGUSR1) == 0 && (int32_t)area->cpu_id >= 0);
        area->rseq_cs = (uintptr_t)&sequence;
        if (round % 2)
            CHECK(raise(SIGUSR1) == 0 && area->rseq_cs == 0);
    }
    return host_finish();
}
