#include "stack/alternate_stack.h"

#include "base/compiler.h"
#include "base/os.h"

enum { STACK_COUNT = 64, STACK_SIZE = 64 << 10 };

static char *_Atomic stacks;
static ct_word taken; /* a bit for each */
static void *locals[STACK_COUNT];

void ct_call_on_stack(void *argument, void (*work)(void *), void *top);

#if defined(__x86_64__)
#define SWITCH_AND_CALL                                                                            \
    "endbr64\n push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"                       \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n mov %rdx, %rsp\n call *%rsi\n"                  \
    "leave\n .cfi_def_cfa %rsp, 8\n ret\n"
#else
#define SWITCH_AND_CALL                                                                            \
    "hint 34\n stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset x29, -16\n"         \
    ".cfi_offset x30, -8\n mov x29, sp\n .cfi_def_cfa_register x29\n mov sp, x2\n blr x1\n"        \
    "mov sp, x29\n ldp x29, x30, [sp], 16\n .cfi_def_cfa sp, 0\n ret\n"
#endif

__asm__(".pushsection .text\n.p2align 4\n.globl ct_call_on_stack\n.hidden ct_call_on_stack\n"
        ".type ct_call_on_stack, %function\nct_call_on_stack:\n.cfi_startproc\n" SWITCH_AND_CALL
        ".cfi_endproc\n.size ct_call_on_stack, . - ct_call_on_stack\n.popsection");

void ct_alternate_stacks_prepare(void)
{
    atomic_store(&stacks, ct_map_private((size_t)STACK_COUNT * STACK_SIZE));
}

void ct_alternate_stacks_after_fork(void)
{
    CT_STORE(taken, 0);
}

/* The lowest free one, so that the others are never touched. Returns -1 if there is none. */
static int take_stack(void)
{
    uint64_t held = CT_LOAD(taken);
    while (~held) {
        int stack = __builtin_ctzll(~held);
        if (atomic_compare_exchange_weak(&taken, &held, held | UINT64_C(1) << stack))
            return stack;
    }
    return -1;
}

bool ct_run_on_alternate_stack(void (*work)(void *), void *argument)
{
    char *memory = atomic_load(&stacks);
    if (!memory)
        return false;
    /* A handler must not find itself on our stack, or re-enter an unwinder that holds a lock. */
    uint64_t mask = ct_signals_block();
    int stack = take_stack();
    if (stack >= 0) {
        ct_call_on_stack(argument, work, memory + (size_t)(stack + 1) * STACK_SIZE);
        atomic_fetch_and(&taken, ~(UINT64_C(1) << stack));
    }
    ct_signals_restore(mask);
    return stack >= 0;
}

void **ct_alternate_stack_local(void)
{
    return &locals[(CT_STACK_POINTER() - (uintptr_t)CT_LOAD(stacks)) / STACK_SIZE];
}
