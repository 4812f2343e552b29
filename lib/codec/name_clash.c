/*
 * zlib's names are plain words, and a host's library may have a `compress` of its own, with any
 * parameters. So the entry of such a name comes here first, unless it is known to be the codec's.
 * Every argument register is saved, and the call goes on to the wrapper or to the other function.
 */
#include "codec/resolve.h"
#include "loader/identify.h"

__attribute__((used)) static uintptr_t destination(struct ct_symbol *symbol, uintptr_t wrapper,
                                                   uintptr_t caller)
{
    struct ct_object object;
    uintptr_t real = ct_resolve(symbol, caller);
    bool is_foreign = real && ct_object_at(real, &object) &&
                      !ct_is_codec_library(object.map, symbol->library->codec);
    return is_foreign ? real : wrapper;
}

/* clang-format off */
__asm__(".pushsection .text\n.balign 32\n.globl ct_check_name_clash\n.hidden ct_check_name_clash\n"
    ".type ct_check_name_clash, %function\nct_check_name_clash:\n.cfi_startproc\n"
#if defined(__x86_64__)
    "sub $184, %rsp\n.cfi_adjust_cfa_offset 184\n"
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups %xmm\\n, 16*\\n(%rsp)\n.endr\n"
    "mov %rax, 128(%rsp)\nmov %rdi, 136(%rsp)\nmov %rsi, 144(%rsp)\nmov %rdx, 152(%rsp)\n"
    "mov %rcx, 160(%rsp)\nmov %r8, 168(%rsp)\nmov %r9, 176(%rsp)\n"
    "mov %r10, %rdi\nmov %r11, %rsi\nmov 184(%rsp), %rdx\n"
    "call destination\n"
    "mov %rax, %r11\n"
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups 16*\\n(%rsp), %xmm\\n\n.endr\n"
    "mov 128(%rsp), %rax\nmov 136(%rsp), %rdi\nmov 144(%rsp), %rsi\nmov 152(%rsp), %rdx\n"
    "mov 160(%rsp), %rcx\nmov 168(%rsp), %r8\nmov 176(%rsp), %r9\n"
    "add $184, %rsp\n.cfi_adjust_cfa_offset -184\n"
    "jmp *%r11\n"
#else
    "sub sp, sp, 208\n.cfi_adjust_cfa_offset 208\n"
    "stp q0, q1, [sp]\nstp q2, q3, [sp, 32]\nstp q4, q5, [sp, 64]\nstp q6, q7, [sp, 96]\n"
    "stp x0, x1, [sp, 128]\nstp x2, x3, [sp, 144]\nstp x4, x5, [sp, 160]\nstp x6, x7, [sp, 176]\n"
    "stp x8, x30, [sp, 192]\n.cfi_offset x30, -8\n"
    "mov x0, x16\nmov x1, x17\nmov x2, x30\n"
    "bl destination\n"
    "mov x16, x0\n"
    "ldp q0, q1, [sp]\nldp q2, q3, [sp, 32]\nldp q4, q5, [sp, 64]\nldp q6, q7, [sp, 96]\n"
    "ldp x0, x1, [sp, 128]\nldp x2, x3, [sp, 144]\nldp x4, x5, [sp, 160]\nldp x6, x7, [sp, 176]\n"
    "ldp x8, x30, [sp, 192]\n.cfi_restore x30\n"
    "add sp, sp, 208\n.cfi_adjust_cfa_offset -208\n"
    "br x16\n"
#endif
    ".cfi_endproc\n.size ct_check_name_clash, . - ct_check_name_clash\n.popsection");
/* clang-format on */
