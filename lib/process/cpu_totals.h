/*
 * Counting a call without a lock. A restartable sequence adds to the totals of the CPU that it runs
 * on, and each counter is committed by its own store. If the kernel breaks it off, for a preemption
 * or a signal, the counters that are left get locked adds in the thread's stripe. Nothing is tried
 * twice, so a debugger can step through it.
 */
#ifndef CT_PROCESS_CPU_TOTALS_H
#define CT_PROCESS_CPU_TOTALS_H

#include <sys/rseq.h>

#include "process/thread.h"
#include "profile/totals.h"

/* The counters in the order of their stores. */
enum ct_counter { CT_CALLS_LEFT, CT_UNCOMPRESSED_LEFT, CT_COMPRESSED_LEFT, CT_NONE_LEFT };

enum { CT_CPU_LINE_BITS = 7 };
_Static_assert(sizeof(struct ct_cpu_line) == 1 << CT_CPU_LINE_BITS, "the sequence shifts by it");

/* A struct rseq_cs, at label 9. It has a section to itself, which the linker drops with the code.
 */
#define CT_SEQUENCE(start, end, abort)                                                             \
    ".pushsection .data.rel.ro.ct_sequence%=, \"aw\"\n.balign 32\n"                                \
    "9: .quad 0, " start ", " end " - " start ", " abort "\n.popsection\n"

#define CT_SEQUENCE_CONSTANTS                                                                      \
    [signature] "i"(RSEQ_SIG), [cpu_id] "i"(offsetof(struct rseq, cpu_id)),                        \
        [rseq_cs] "i"(offsetof(struct rseq, rseq_cs)), [cpus] "i"(CT_CPU_LIMIT),                   \
        [line_bits] "i"(CT_CPU_LINE_BITS),                                                         \
        [uncompressed_at] "i"(offsetof(struct ct_totals, uncompressed_bytes)),                     \
        [compressed_at] "i"(offsetof(struct ct_totals, compressed_bytes))

/*
 * The kernel does not say how far the sequence got, so the stores themselves leave a trace. The
 * code for that lies in front of it, inside the function, where it has unwind data.
 */
static CT_INLINE enum ct_counter ct_add_on_this_cpu(unsigned codec, unsigned direction,
                                                    uint64_t uncompressed, uint64_t compressed)
{
    struct ct_totals *first = CT_LOAD(ct_own_cpu_totals.first[ct_codec_row(codec)][direction]);
    /* clang-format off */
#if defined(__x86_64__)
    /*
     * %rcx turns negative when the CPU is known to be in the table, and sets the sign and carry
     * flags. The first store clears the sign, and the second the carry.
     */
    __asm__ goto(CT_SEQUENCE("4f", "5f", "1f")
                 "   test %[first], %[first]\n"
                 "   jnz 3f\n"
                 "   jmp %l[calls]\n"
                 "   .byte 0x0f, 0xb9, 0x3d\n" /* ud1, with the signature for its operand */
                 "   .long %c[signature]\n"
                 "1: js %l[calls]\n"
                 "   jc 2f\n"
                 "   test %%rcx, %%rcx\n"
                 "   js %l[compressed]\n"
                 "2: test %%rcx, %%rcx\n"
                 "   js %l[uncompressed]\n"
                 "   jmp %l[calls]\n"
                 "3: lea 9b(%%rip), %%rcx\n"
                 "   mov %%rcx, %%fs:%c[rseq_cs](%[area])\n"
                 "4: mov %%fs:%c[cpu_id](%[area]), %%ecx\n"
                 "   sub %[cpus], %%rcx\n"
                 "   jae %l[calls]\n"
                 "   shl %[line_bits], %%rcx\n"
                 "   incq (%c[cpus] << %c[line_bits])(%[first], %%rcx)\n"
                 "   add %[plain], (%c[cpus] << %c[line_bits]) + %c[uncompressed_at](%[first], %%rcx)\n"
                 "   add %[packed], (%c[cpus] << %c[line_bits]) + %c[compressed_at](%[first], %%rcx)\n"
                 "5:"
                 :
                 : [first] "r"(first), [area] "r"(ct_own_cpu_totals.rseq_offset),
                   [plain] "r"(uncompressed), [packed] "r"(compressed), CT_SEQUENCE_CONSTANTS
                 : "rcx", "cc", "memory"
                 : calls, uncompressed, compressed);
#else
    /* Each store moves x16 on to the next counter, and a CPU's totals are aligned to their size. */
    __asm__ goto(CT_SEQUENCE("4f", "5f", "1f")
                 "   cbnz %[first], 3f\n"
                 "   b %l[calls]\n"
                 "   .inst %c[signature]\n"
                 "1: tst x16, %[uncompressed_at]\n"
                 "   b.eq %l[calls]\n"
                 "   tst x16, %[compressed_at] - %[uncompressed_at]\n"
                 "   b.eq %l[uncompressed]\n"
                 "   b %l[compressed]\n"
                 "3: adrp x16, 9b\n"
                 "   add x16, x16, :lo12:9b\n"
                 "   str x16, [%[area], %[rseq_cs]]\n"
                 "4: ldr w17, [%[area], %[cpu_id]]\n"
                 "   cmp w17, %[cpus]\n"
                 "   b.hs %l[calls]\n"
                 "   add x16, %[first], x17, lsl %[line_bits]\n"
                 "   ldr x17, [x16]\n"
                 "   add x17, x17, 1\n"
                 "   str x17, [x16], %[uncompressed_at]\n"
                 "   ldr x17, [x16]\n"
                 "   add x17, x17, %[plain]\n"
                 "   str x17, [x16], %[compressed_at] - %[uncompressed_at]\n"
                 "   ldr x17, [x16]\n"
                 "   add x17, x17, %[packed]\n"
                 "   str x17, [x16]\n"
                 "5:"
                 :
                 : [first] "r"(first),
                   [area] "r"((char *)__builtin_thread_pointer() + ct_own_cpu_totals.rseq_offset),
                   [plain] "r"(uncompressed), [packed] "r"(compressed), CT_SEQUENCE_CONSTANTS
                 : "x16", "x17", "cc", "memory"
                 : calls, uncompressed, compressed);
#endif
    /* clang-format on */
    return CT_NONE_LEFT;
calls:
    return CT_CALLS_LEFT;
uncompressed:
    return CT_UNCOMPRESSED_LEFT;
compressed:
    return CT_COMPRESSED_LEFT;
}

/* Only once ct_profile_use_cpu_totals has been called for the codec. */
static CT_INLINE void ct_count_call(unsigned codec, unsigned direction, uint64_t uncompressed,
                                    uint64_t compressed, bool failed)
{
    enum ct_counter left = CT_UNLIKELY(failed)
                               ? CT_CALLS_LEFT
                               : ct_add_on_this_cpu(codec, direction, uncompressed, compressed);
    if (CT_LIKELY(left == CT_NONE_LEFT))
        return;
    const struct ct_thread *thread =
        (const void *)((uintptr_t)ct_own_thread_anew() + ct_thread_shift);
    struct ct_totals *totals = &thread->stripe->totals[codec][direction];
    if (left == CT_CALLS_LEFT)
        CT_ADD(totals->calls, 1);
    if (left <= CT_UNCOMPRESSED_LEFT)
        CT_ADD(totals->uncompressed_bytes, uncompressed);
    CT_ADD(totals->compressed_bytes, compressed);
    if (failed)
        CT_ADD(totals->errors, 1);
}

#endif
