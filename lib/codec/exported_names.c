/*
 * The door of libcomptrace.so. Each exported name is a few instructions, which leave every argument
 * where it is. They test the flag, and jump along one of the name's two routes. Both lead to
 * ct_choose_route at first, and for as long as the real function depends on the caller. While a
 * codec's only copy has come with a plugin, they let the callers pass that have been there before.
 */
#include "codec/loaded_objects.h"
#include "codec/patched_entries.h"
#include "codec/resolve.h"
#include "process/start.h"

const bool ct_patches_by_default = false;

/* The assembler macro below lays these out. */
struct routes {
    _Atomic uintptr_t when_off, when_on;
    _Atomic uintptr_t real;
    uintptr_t to_wrapper_with_real, to_chooser, wrapper, failure;
    uintptr_t to_real_if_known, to_wrapper_if_known;
};

/*
 * Return addresses, each in one of two words. The place follows from its second and third byte,
 * which one instruction can load, and from the function. Few of its pages are ever touched.
 */
enum {
    CALLER_WAYS = 2,
    CALLERS_IN_PAGE = 512,
    CALLER_PAGES = (UINT16_MAX + CALLER_WAYS * CT_FUNCTION_COUNT) / CALLERS_IN_PAGE + 1
};
CT_TABLE __attribute__((used)) static ct_word known_callers[CALLER_PAGES * CALLERS_IN_PAGE];
static atomic_bool has_callers[CALLER_PAGES];

extern struct routes ct_routes[CT_FUNCTION_COUNT] __attribute__((visibility("hidden")));

struct destination {
    uintptr_t address;
    uintptr_t real; /* for the wrapper, or NOT_A_WRAPPER */
};

#define NOT_A_WRAPPER UINTPTR_MAX

static void choose_for_each_call(struct routes *routes)
{
    atomic_store(&routes->when_off, routes->to_chooser);
    atomic_store(&routes->when_on, routes->to_chooser);
}

static size_t place_of(enum ct_function function, uintptr_t caller)
{
    return (uint16_t)(caller >> CHAR_BIT) + (size_t)CALLER_WAYS * function;
}

static void put_caller(size_t place, uintptr_t caller)
{
    atomic_store(&known_callers[place], caller);
    atomic_store(&has_callers[place / CALLERS_IN_PAGE], true);
}

static void add_known_caller(enum ct_function function, uintptr_t caller)
{
    size_t place = place_of(function, caller);
    uintptr_t first = CT_LOAD(known_callers[place]);
    put_caller(place, caller);
    if (first && first != caller && place_of(function, first) == place)
        put_caller(place + 1, first);
}

static bool checks_caller(const struct routes *routes, uintptr_t route)
{
    return route && (route == routes->to_real_if_known || route == routes->to_wrapper_if_known);
}

static void forget_known_callers(void)
{
    for (struct routes *routes = ct_routes; routes < ct_routes + CT_FUNCTION_COUNT; routes++)
        if (checks_caller(routes, atomic_load(&routes->when_off)) ||
            checks_caller(routes, atomic_load(&routes->when_on)))
            choose_for_each_call(routes);
    for (size_t page = 0; page < CALLER_PAGES; page++)
        if (atomic_exchange(&has_callers[page], false))
            for (size_t i = 0; i < CALLERS_IN_PAGE; i++)
                CT_STORE(known_callers[page * CALLERS_IN_PAGE + i], 0);
}

static void shorten_routes(enum ct_function function, uintptr_t caller, struct ct_binding binding,
                           bool wraps)
{
    struct routes *routes = &ct_routes[function];
    uintptr_t to_real = binding.is_for_all ? binding.function : routes->to_real_if_known;
    uintptr_t to_wrapper =
        binding.is_for_all ? routes->to_wrapper_with_real : routes->to_wrapper_if_known;
    if (binding.is_only_copy)
        add_known_caller(function, caller);
    atomic_store(&routes->real, binding.function);
    atomic_store(&routes->when_off, to_real);
    atomic_store(&routes->when_on, wraps ? to_wrapper : to_real);
    /* Another thread may have loaded a rival meanwhile. */
    struct ct_binding now = ct_resolve(function, caller);
    if (now.is_for_all != binding.is_for_all || now.is_only_copy != binding.is_only_copy)
        choose_for_each_call(routes);
    if (now.met_rival)
        forget_known_callers();
}

__attribute__((used)) static struct destination choose(struct routes *routes, uintptr_t caller)
{
    enum ct_function function = (enum ct_function)(routes - ct_routes);
    ct_open_doors();
    struct ct_binding binding = ct_resolve(function, caller);
    /* Patched entries count the call further on, be they ours or those of the copy that we joined.
     */
    bool wraps =
        !binding.is_foreign && !CT_LOAD(ct_patches_entries) && ct_process == &ct_own_process;
    if (binding.is_for_all || binding.is_only_copy)
        shorten_routes(function, caller, binding, wraps);
    else if (binding.met_rival)
        forget_known_callers();
    bool is_idle = ct_is_off() && ct_functions[function].role != CT_TRACKED;
    if (!binding.function)
        return (struct destination){ routes->failure, 0 };
    return wraps && !is_idle ? (struct destination){ routes->wrapper, binding.function }
                             : (struct destination){ binding.function, NOT_A_WRAPPER };
}

void ct_exported_names_notice(const struct link_map *map)
{
    ct_resolve_notice_plugin(map);
    forget_known_callers();
    for (enum ct_function function = 0; function < CT_FUNCTION_COUNT; function++)
        if (ct_is_rival(map, function))
            choose_for_each_call(&ct_routes[function]);
}

/* clang-format off */
__asm__(".pushsection .data.ct_routes, \"aw\"\n.balign 16\n"
        ".globl ct_routes\n.hidden ct_routes\nct_routes:\n.popsection\n"

        /* Goes on if the caller is in that way of known_callers. */
        ".set .Lnumber, 0\n"
        ".macro ct_if_known way, otherwise\n"
#if defined(__x86_64__)
        "    movzwl 1(%rsp), %r10d\n"
        "    lea known_callers + 8 * (2 * .Lnumber + \\way)(%rip), %r11\n"
        "    mov (%r11, %r10, 8), %r11\n"
        "    cmp (%rsp), %r11\n"
        "    jne \\otherwise\n"
#else
        "    ubfx x9, x30, 8, 16\n"
        "    adrp x17, known_callers + 8 * (2 * .Lnumber + \\way)\n"
        "    add x17, x17, :lo12:known_callers + 8 * (2 * .Lnumber + \\way)\n"
        "    ldr x17, [x17, x9, lsl 3]\n"
        "    cmp x17, x30\n"
        "    b.ne \\otherwise\n"
#endif
        ".endm\n"

        ".macro ct_name_COUNTED name, tests_flag=1, failure=ct_fail\n"
        ".pushsection .data.ct_routes, \"aw\"\n"
        "routes_\\name: .quad .Lchoose_\\name, .Lchoose_\\name, 0\n"
        ".quad .Lwrap_\\name, .Lchoose_\\name, ct_wrap_\\name, \\failure\\()_\\name\n"
        ".quad .Lreal_if_known_\\name, .Lwrap_if_known_\\name\n.popsection\n"
        ".pushsection .text.door.\\name, \"ax\"\n.balign 32\n.globl \\name\n.type \\name, %function\n"
        "\\name:\n.cfi_startproc\n"
#if defined(__x86_64__)
#if defined(__CET__)
#define LANDING_PAD "endbr64\n"
#else
#define LANDING_PAD ""
#endif
        LANDING_PAD
        ".if \\tests_flag\n"
        "    mov ct_enabled(%rip), %r11\n"
        "    cmpq $0, (%r11)\n"
        "    jne 1f\n"
        "    jmp *routes_\\name(%rip)\n"
        ".endif\n"
        "1:  jmp *routes_\\name+8(%rip)\n"
        ".Lwrap_\\name:\n" LANDING_PAD
        "    movq routes_\\name+16(%rip), %xmm0\n"
        "    jmp ct_wrap_\\name\n"
        ".Lwrap_if_known_\\name:\n" LANDING_PAD
        "    ct_if_known 0, 2f\n"
        "    movq routes_\\name+16(%rip), %xmm0\n"
        "    jmp ct_wrap_\\name\n"
        "2:  ct_if_known 1, .Lchoose_\\name\n"
        "    jmp .Lwrap_\\name\n"
        ".Lreal_if_known_\\name:\n" LANDING_PAD
        "    ct_if_known 0, 4f\n"
        "3:  jmp *routes_\\name+16(%rip)\n"
        "4:  ct_if_known 1, .Lchoose_\\name\n"
        "    jmp 3b\n"
        ".Lchoose_\\name:\n" LANDING_PAD
        "    lea routes_\\name(%rip), %r11\n"
        "    jmp ct_choose_route\n"
#else
#define LANDING_PAD "hint 34\n" /* bti c */
        LANDING_PAD
        "    adrp x16, routes_\\name\n"
        "    add x16, x16, :lo12:routes_\\name\n"
        ".if \\tests_flag\n"
        "    adrp x17, ct_enabled\n"
        "    ldr x17, [x17, :lo12:ct_enabled]\n"
        "    ldr x17, [x17]\n"
        "    cbnz x17, 1f\n"
        "    ldar x17, [x16]\n"
        "    br x17\n"
        ".endif\n"
        "1:  add x17, x16, 8\n"
        "    ldar x17, [x17]\n"
        "    br x17\n"
        ".Lwrap_\\name:\n" LANDING_PAD
        "    ldr d0, [x16, 16]\n"
        "    b ct_wrap_\\name\n"
        ".Lwrap_if_known_\\name:\n" LANDING_PAD
        "    ct_if_known 0, 2f\n"
        "    b .Lwrap_\\name\n"
        "2:  ct_if_known 1, .Lchoose_\\name\n"
        "    b .Lwrap_\\name\n"
        ".Lreal_if_known_\\name:\n" LANDING_PAD
        "    ct_if_known 0, 4f\n"
        "3:  ldr x17, [x16, 16]\n"
        "    br x17\n"
        "4:  ct_if_known 1, .Lchoose_\\name\n"
        "    b 3b\n"
        ".Lchoose_\\name:\n" LANDING_PAD
        "    b ct_choose_route\n"
#endif
        ".cfi_endproc\n.size \\name, . - \\name\n.popsection\n"
        ".set .Lnumber, .Lnumber + 1\n"
        ".endm\n"

        ".macro ct_name_TRACKED name\nct_name_COUNTED \\name, 0, ct_wrap\n.endm\n"
        ".macro ct_no_name\n"
        ".pushsection .data.ct_routes, \"aw\"\n.zero 72\n.popsection\n"
        ".set .Lnumber, .Lnumber + 1\n.endm\n"
        ".macro ct_name_UNEXPORTED name\nct_no_name\n.endm\n"
        ".macro ct_name_VERSION name\nct_no_name\n.endm\n"
        ".macro ct_name_PUBLIC name\nct_no_name\n.endm\n"
        ".macro ct_name_INTERNAL name\nct_no_name\n.endm\n");

_Static_assert(sizeof(struct routes) == 72 && CALLER_WAYS == 2, "the macros above");

#define CT_LIBRARY(...)
#define CT_FUNCTION(role, name) __asm__("ct_name_" #role " " #name);
#include "catalog/functions.def"

/* A function that only shares a name may have any parameters, so every argument register is saved. */
__asm__(".pushsection .text\n.balign 32\n"
    ".type ct_choose_route, %function\nct_choose_route:\n.cfi_startproc\n"
#if defined(__x86_64__)
    "sub $184, %rsp\n.cfi_adjust_cfa_offset 184\n"
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups %xmm\\n, 16*\\n(%rsp)\n.endr\n"
    "mov %rax, 128(%rsp)\nmov %rdi, 136(%rsp)\nmov %rsi, 144(%rsp)\nmov %rdx, 152(%rsp)\n"
    "mov %rcx, 160(%rsp)\nmov %r8, 168(%rsp)\nmov %r9, 176(%rsp)\n"
    "mov %r11, %rdi\nmov 184(%rsp), %rsi\n"
    "call choose\n"
    "mov %rax, %r11\n"
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups 16*\\n(%rsp), %xmm\\n\n.endr\n"
    "cmp $-1, %rdx\nje 1f\nmovq %rdx, %xmm0\n1:\n"
    "mov 128(%rsp), %rax\nmov 136(%rsp), %rdi\nmov 144(%rsp), %rsi\nmov 152(%rsp), %rdx\n"
    "mov 160(%rsp), %rcx\nmov 168(%rsp), %r8\nmov 176(%rsp), %r9\n"
    "add $184, %rsp\n.cfi_adjust_cfa_offset -184\n"
    "jmp *%r11\n"
#else
    "sub sp, sp, 208\n.cfi_adjust_cfa_offset 208\n"
    "stp q0, q1, [sp]\nstp q2, q3, [sp, 32]\nstp q4, q5, [sp, 64]\nstp q6, q7, [sp, 96]\n"
    "stp x0, x1, [sp, 128]\nstp x2, x3, [sp, 144]\nstp x4, x5, [sp, 160]\nstp x6, x7, [sp, 176]\n"
    "stp x8, x30, [sp, 192]\n.cfi_offset x30, -8\n"
    "mov x0, x16\nmov x1, x30\n"
    "bl choose\n"
    "mov x16, x0\n"
    "ldp q0, q1, [sp]\nldp q2, q3, [sp, 32]\nldp q4, q5, [sp, 64]\nldp q6, q7, [sp, 96]\n"
    "cmn x1, 1\nb.eq 1f\nfmov d0, x1\n1:\n"
    "ldp x0, x1, [sp, 128]\nldp x2, x3, [sp, 144]\nldp x4, x5, [sp, 160]\nldp x6, x7, [sp, 176]\n"
    "ldp x8, x30, [sp, 192]\n.cfi_restore x30\n"
    "add sp, sp, 208\n.cfi_adjust_cfa_offset -208\n"
    "br x16\n"
#endif
    ".cfi_endproc\n.size ct_choose_route, . - ct_choose_route\n.popsection");
/* clang-format on */
