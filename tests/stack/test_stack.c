/* The cached walks, with either unwinder behind them, against libunwind's own and backtrace(). */
#include "../test.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../bad_frames.h"
#include "stack/libunwind.h"
#include "stack/walk.h"

/* The third way is the reference: libunwind alone, without our cache. */
enum { CAPACITY = 200, UNCACHED = CT_LIBGCC + 1, WALKERS };

static struct seen {
    void *frames[WALKERS][CAPACITY];
    struct ct_backtrace backtraces[WALKERS];
} seen;
static volatile int walkers = WALKERS; /* keeps the loop rolled, so all walk from one address */

static NOINLINE enum ct_unwinder walk_uncached(enum ct_unwinder unwinder,
                                               struct ct_backtrace *backtrace)
{
    struct ct_registers start = { 0 };
    ct_registers_capture(&start);
    ct_libunwind_walk(&start, backtrace);
    KEEP_FRAME();
    return unwinder;
}

static NOINLINE void walk_every_way(void)
{
    for (int unwinder = 0; unwinder < walkers; unwinder++) {
        seen.backtraces[unwinder] =
            (struct ct_backtrace){ .frames = seen.frames[unwinder], .capacity = CAPACITY };
        __typeof__(ct_walk) *volatile walk = unwinder == UNCACHED ? walk_uncached : ct_walk;
        walk((enum ct_unwinder)unwinder, &seen.backtraces[unwinder]);
    }
    KEEP_FRAME();
}

static bool agrees(enum ct_unwinder unwinder)
{
    const struct ct_backtrace *cached = &seen.backtraces[unwinder],
                              *reference = &seen.backtraces[UNCACHED];
    return cached->count == reference->count && cached->complete == reference->complete &&
           memcmp(cached->frames, reference->frames, cached->count * sizeof(void *)) == 0;
}

/* libgcc is not asked about frames that need an expression, and says that it stopped. */
static bool agrees_as_far_as_it_goes(enum ct_unwinder unwinder)
{
    const struct ct_backtrace *cached = &seen.backtraces[unwinder],
                              *reference = &seen.backtraces[UNCACHED];
    return agrees(unwinder) ||
           (!cached->complete && cached->count <= reference->count &&
            memcmp(cached->frames, reference->frames, cached->count * sizeof(void *)) == 0);
}

static void assert_all_agree(size_t least_depth)
{
    assert_true(seen.backtraces[UNCACHED].complete);
    assert_in_range(seen.backtraces[UNCACHED].count, least_depth, CAPACITY);
    assert_true(agrees(CT_LIBUNWIND));
    assert_true(agrees(CT_LIBGCC));
}

TEST(the_reference_is_what_backtrace_gives)
{
    void *expected[CAPACITY];
    size_t count = (size_t)backtrace(expected, CAPACITY);
    walk_every_way();
    assert_all_agree(5);
    /* The two start differently, and share all from this function's caller on. */
    size_t shared = 0;
    while (expected[count - 1 - shared] != __builtin_return_address(0))
        assert_true(++shared < count);
    assert_memory_equal(seen.frames[0] + seen.backtraces[0].count - shared - 1,
                        expected + count - shared - 1, (shared + 1) * sizeof(void *));
}

static void descend(uint64_t path, int depth);

static NOINLINE void by_alloca(uint64_t path, int depth)
{
    volatile char *room = alloca(1 + path % 3000);
    room[0] = 1;
    descend(path, depth);
    room[0] = 2;
}

static NOINLINE void by_large_frame(uint64_t path, int depth)
{
    volatile char room[20000];
    room[path % sizeof room] = 1;
    descend(path, depth);
    room[0] = 2;
}

static NOINLINE void by_plain_frame(uint64_t path, int depth)
{
    descend(path, depth);
    KEEP_FRAME();
}

static NOINLINE void descend(uint64_t path, int depth)
{
    static void (*const ways[])(uint64_t, int) = { by_alloca, by_large_frame, by_plain_frame };
    if (depth == 0) {
        walk_every_way();
    } else {
        size_t way = next_random(&path) % COUNT(ways);
        ways[way](path, depth - 1);
    }
    KEEP_FRAME();
}

TEST(recursion_and_alloca)
{
    for (uint64_t path = 0; path < 200; path++) {
        descend(path, (int)(path % 20));
        assert_all_agree(2 * (path % 20) + 5);
    }
}

TEST(a_stack_deeper_than_its_buffer_is_incomplete)
{
    descend(1, CAPACITY);
    assert_int_equal(seen.backtraces[0].count, CAPACITY);
    assert_false(seen.backtraces[0].complete);
    assert_true(agrees(CT_LIBUNWIND));
}

static NOINLINE void realigned(size_t size)
{
    _Alignas(256) volatile char aligned[256];
    volatile char *room = alloca(size);
    aligned[0] = room[0] = 1;
    descend(size, 2);
    room[0] = aligned[0];
}

TEST(a_realigned_frame)
{
    for (size_t size = 1; size < 600; size += 37) {
        realigned(size);
        assert_true(seen.backtraces[CT_LIBUNWIND].complete);
        assert_true(agrees(CT_LIBUNWIND));
        assert_true(agrees_as_far_as_it_goes(CT_LIBGCC));
    }
}

/* Each aligns the stack, and calls its argument. The first keeps the old one in a register. */
void framed_by_register(void (*inner)(void));
void framed_by_pointer(void (*inner)(void));
/* clang-format off */
__asm__(".pushsection .text\n"
#if defined(__x86_64__)
        "framed_by_register:\n.cfi_startproc\npush %rbx\n.cfi_def_cfa_offset 16\n.cfi_offset %rbx, -16\n"
        "mov %rsp, %rbx\n.cfi_def_cfa_register %rbx\nand $-256, %rsp\ncall *%rdi\n"
        "mov %rbx, %rsp\npop %rbx\n.cfi_def_cfa %rsp, 8\nret\n.cfi_endproc\n"
        /* The frame's address is *(%rsp + 8) + 8, as in OpenSSL. */
        "framed_by_pointer:\n.cfi_startproc\nmov %rsp, %rax\nsub $16, %rsp\nand $-256, %rsp\nmov %rax, 8(%rsp)\n"
        ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\ncall *%rdi\n"
        "mov 8(%rsp), %rsp\n.cfi_def_cfa %rsp, 8\nret\n.cfi_endproc\n"
#else
        "framed_by_register:\n.cfi_startproc\nstp x19, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n"
        ".cfi_offset x19, -16\n.cfi_offset x30, -8\nmov x19, sp\n.cfi_def_cfa_register x19\n"
        "and sp, x19, -256\nblr x0\nmov sp, x19\nldp x19, x30, [sp], 16\nret\n.cfi_endproc\n"
        "framed_by_pointer:\n.cfi_startproc\nstr x30, [sp, -16]!\n.cfi_offset x30, -16\nmov x9, sp\n"
        "sub x10, sp, 16\nand sp, x10, -256\nstr x9, [sp, 8]\n"
        ".cfi_escape 0x0f, 5, 0x8f, 8, 0x06, 0x23, 16\nblr x0\n"
        "ldr x9, [sp, 8]\nmov sp, x9\nldr x30, [sp], 16\nret\n.cfi_endproc\n"
#endif
        ".popsection");
/* clang-format on */

static uint64_t mixed_path;
static int mixed_depth;

static NOINLINE void descend_through_expressions(void)
{
    if (mixed_depth-- == 0)
        descend(mixed_path, 2);
    else if (next_random(&mixed_path) % 2)
        framed_by_register(descend_through_expressions);
    else
        framed_by_pointer(descend_through_expressions);
    KEEP_FRAME();
}

TEST(frames_that_need_a_register_or_an_expression_are_remembered)
{
    for (uint64_t path = 0; path < 100; path++) {
        mixed_path = path;
        mixed_depth = 1 + (int)(path % 8);
        descend_through_expressions();
        assert_true(seen.backtraces[CT_LIBUNWIND].complete);
        assert_true(agrees(CT_LIBUNWIND));
        assert_true(agrees_as_far_as_it_goes(CT_LIBGCC));
        /* A walk that was left to libunwind does not know this. */
        assert_true(seen.backtraces[CT_LIBUNWIND].is_permanent);
    }
}

static volatile sig_atomic_t signals, disagreements, whole_stacks;

static void walk_in_handler(int number)
{
    (void)number;
    walk_every_way();
    disagreements += !agrees(CT_LIBUNWIND) || !agrees_as_far_as_it_goes(CT_LIBGCC);
    whole_stacks += seen.backtraces[CT_LIBUNWIND].complete;
    signals++;
}

static NOINLINE uint64_t busy(uint64_t seed, int depth)
{
    volatile char *room = alloca(1 + seed % 200);
    room[0] = (char)next_random(&seed);
    return depth ? busy(seed, depth - 1) + (uint64_t)room[0] : seed;
}

/* The timer lands on any instruction, those of prologues and epilogues too. */
static void interrupt_at_random(int flags)
{
    enum { SIGNALS = 200 };
    signals = disagreements = whole_stacks = 0;
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = walk_in_handler, .sa_flags = flags },
              NULL);
    for (uint64_t seed = 0; signals < SIGNALS;) {
        int before = signals;
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200 }, NULL);
        while (signals == before)
            seed = busy(seed, 5);
    }
    assert_int_equal(disagreements, 0);
    assert_in_range(whole_stacks, SIGNALS * 9 / 10, SIGNALS);
}

TEST(signal_frames)
{
    interrupt_at_random(0);
}

TEST(signal_frames_on_another_stack)
{
    static char memory[1 << 18];
    stack_t before;
    assert_int_equal(sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof memory }, &before),
                     0);
    interrupt_at_random(SA_ONSTACK);
    sigaltstack(&before, NULL);
}

static void *walk_in_thread(void *unused)
{
    descend(5, 4);
    return unused;
}

TEST(another_thread)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, walk_in_thread, NULL), 0);
    pthread_join(thread, NULL);
    assert_all_agree(10);
}

TEST(plugins_that_take_turns_at_one_address)
{
    static const char *const files[] = { "libframe-large.so", "libframe-small.so",
                                         "libframe-large-no-id.so", "libframe-small-no-id.so" };
    size_t depth = 0;
    for (size_t turn = 0; turn < 3 * COUNT(files); turn++) {
        char path[256];
        snprintf(path, sizeof path, "%s/%s", PLUGIN_DIRECTORY, files[turn % COUNT(files)]);
        void *plugin = dlopen(path, RTLD_NOW);
        assert_non_null(plugin);
        ((void (*)(void (*)(void)))dlsym(plugin, "call_through"))(walk_every_way);
        dlclose(plugin);
        depth = depth ? depth : seen.backtraces[0].count;
        assert_all_agree(depth);
    }
}

static uintptr_t circle[2]; /* looks like a frame that is its own caller */

static NOINLINE void walk_from_bad_frame(void)
{
    circle[1] = (uintptr_t)__builtin_return_address(0);
    walk_every_way();
    KEEP_FRAME();
}

TEST(wrong_unwind_data_only_shortens_a_stack)
{
    circle[0] = (uintptr_t)circle;
    void *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uintptr_t pointers[] = {
        (uintptr_t)circle, (uintptr_t)unreadable, 0, 0x1001, UINT64_C(0x5555aaaa5555aaaa),
        UINT64_MAX - 7
    };
    for (size_t frame = 0; frame < COUNT(bad_frames); frame++) {
        for (size_t pointer = 0; pointer < COUNT(pointers); pointer++) {
            bad_frames[frame](walk_from_bad_frame, pointers[pointer]);
            for (int unwinder = 0; unwinder < WALKERS; unwinder++) {
                assert_in_range(seen.backtraces[unwinder].count, 3, 5);
                assert_int_equal(seen.frames[unwinder][2], circle[1]);
            }
        }
    }
}

/* Calls its argument with a frame pointer, and has no unwind data. On aarch64 the pair is low. */
#if defined(__x86_64__)
#define KEEPS_FRAME_POINTER                                                                        \
    "push %rbp\n mov %rsp, %rbp\n sub $48, %rsp\n call *%rdi\n leave\n ret\n"
#else
#define KEEPS_FRAME_POINTER                                                                        \
    "stp x29, x30, [sp, -64]!\n mov x29, sp\n blr x0\n ldp x29, x30, [sp], 64\n ret\n"
#endif
enum { CODE_SIZE = 32 };
BAD_FUNCTION(keeps_frame_pointer, KEEPS_FRAME_POINTER ".skip 32\n");

static bad_frame *generated_copy(bad_frame *function)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, (const void *)function, CODE_SIZE);
    __builtin___clear_cache(code, code + CODE_SIZE);
    return (bad_frame *)code;
}

static NOINLINE void with_table(void (*callee)(void), uintptr_t unused)
{
    (void)unused;
    callee();
    KEEP_FRAME();
}

TEST(frame_pointers_lead_through_code_without_unwind_data)
{
    static void *expected[CAPACITY];
    static size_t depth;
    bad_frame *const volatile ways[] = { with_table, keeps_frame_pointer,
                                         generated_copy(keeps_frame_pointer) };
    /* Three times, for the rules, the cache and the shortcuts. */
    for (volatile size_t turn = 0; turn < 3 * COUNT(ways); turn++) {
        ways[turn % COUNT(ways)](walk_every_way, 0);
        if (!depth)
            memcpy(expected, seen.frames[UNCACHED],
                   (depth = seen.backtraces[UNCACHED].count) * sizeof(void *));
        for (int unwinder = 0; unwinder < UNCACHED; unwinder++) {
            assert_true(seen.backtraces[unwinder].complete);
            assert_int_equal(seen.backtraces[unwinder].count, depth);
            assert_memory_equal(seen.frames[unwinder] + 2, expected + 2,
                                (depth - 2) * sizeof(void *));
        }
    }
}

/* Returns how many frames were found behind the one whose frame pointer is `pair`. */
static NOINLINE size_t frames_behind(bad_frame *function, const volatile void *pair)
{
    function(walk_every_way, (uintptr_t)pair);
    assert_int_equal(seen.backtraces[CT_LIBUNWIND].count, seen.backtraces[CT_LIBGCC].count);
    return seen.backtraces[CT_LIBUNWIND].count - 2;
}

TEST(a_frame_pointer_that_is_garbage_ends_the_stack)
{
    bad_frame *generated = generated_copy(has_no_table);
    void *plugin = dlopen(PLUGIN_DIRECTORY "/libframe-large.so", RTLD_NOW);
    const uintptr_t jit_address = (uintptr_t)generated + 8;
    volatile uintptr_t pair[2] = { (uintptr_t)pair, jit_address };
    /* It is its own caller, which is believed once. */
    assert_int_equal(frames_behind(generated, pair), 1);
    assert_int_equal(frames_behind(generated, (volatile char *)pair + 1), 0);
    /* Readable, but another thread could unmap it. */
    static volatile uintptr_t elsewhere[2];
    elsewhere[1] = jit_address;
    assert_int_equal(frames_behind(generated, elsewhere), 0);
    const uintptr_t no_callers[] = { 0,
                                     7,
                                     UINT64_MAX,
                                     (uintptr_t)pair,
                                     (uintptr_t)&seen,
                                     (uintptr_t)dlsym(plugin, "call_through") + 1 };
    for (size_t i = 0; i < COUNT(no_callers); i++) {
        pair[1] = no_callers[i];
        assert_int_equal(frames_behind(generated, pair), 0);
        assert_false(seen.backtraces[CT_LIBUNWIND].complete);
    }
    dlclose(plugin);
}

TEST(a_stack_full_of_garbage_does_no_harm)
{
    bad_frame *generated = generated_copy(has_no_table);
    char *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    volatile uintptr_t words[256];
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        for (size_t i = 0; i < COUNT(words); i++) {
            uint64_t number = next_random(&seed), step = (number >> 8) % 4096;
            const uintptr_t kinds[] = {
                (uintptr_t)words + step / 8 * 8,        (uintptr_t)(words + i + 2),
                (uintptr_t)walk_every_way + step,       (uintptr_t)unreadable + step,
                (uintptr_t)__builtin_return_address(0), number
            };
            words[i] = kinds[number % COUNT(kinds)];
        }
        generated(walk_every_way, (uintptr_t)words);
        assert_in_range(seen.backtraces[CT_LIBUNWIND].count, 2, CAPACITY);
    }
}

static int load(void **state)
{
    (void)state;
    ct_walk_prepare();
    ct_libunwind_load();
    return !ct_libunwind_is_usable();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_is_what_backtrace_gives),
        cmocka_unit_test(recursion_and_alloca),
        cmocka_unit_test(a_stack_deeper_than_its_buffer_is_incomplete),
        cmocka_unit_test(a_realigned_frame),
        cmocka_unit_test(frames_that_need_a_register_or_an_expression_are_remembered),
        cmocka_unit_test(signal_frames),
        cmocka_unit_test(signal_frames_on_another_stack),
        cmocka_unit_test(another_thread),
        cmocka_unit_test(plugins_that_take_turns_at_one_address),
        cmocka_unit_test(wrong_unwind_data_only_shortens_a_stack),
        cmocka_unit_test(frame_pointers_lead_through_code_without_unwind_data),
        cmocka_unit_test(a_frame_pointer_that_is_garbage_ends_the_stack),
        cmocka_unit_test(a_stack_full_of_garbage_does_no_harm),
    };
    return cmocka_run_group_tests(tests, load, NULL);
}
