/*
 * Compresses on coroutines with guard pages, and prints on stderr how much of their stacks it
 * used. Each stack is unmapped in turn, and a smaller one takes its place. With an argument, it
 * then exits on such a stack.
 */
#include "host.h"

#include <ucontext.h>

enum { PAINT = 0xa5, GUARD = 1 << 16 };
static ZSTD_CCtx *context;

static void work(void)
{
    host_compress(context, 100);
}

static void leave(void)
{
    exit(0);
}

static size_t run_on_stack(void (*function)(void), size_t size)
{
    unsigned char *memory =
        mmap(NULL, size + (size_t)2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *stack = memory + GUARD;
    CHECK(memory != MAP_FAILED && mprotect(stack, size, PROT_READ | PROT_WRITE) == 0);
    memset(stack, PAINT, size);
    ucontext_t back, coroutine;
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
    coroutine.uc_link = &back;
    makecontext(&coroutine, function, 0);
    CHECK(swapcontext(&back, &coroutine) == 0);
    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    munmap(memory, size + (size_t)2 * GUARD);
    return size - untouched;
}

int main(int argc, char **argv)
{
    (void)argv;
    host_start();
    context = static_context();
    size_t most = 0;
    for (size_t size = 65536; size >= 8192; size /= 2) {
        size_t used = run_on_stack(work, size);
        most = used > most ? used : most;
    }
    dprintf(STDERR_FILENO, "stack used %zu\n", most);
    if (argc > 1)
        run_on_stack(leave, 10 << 10);
    return host_finish();
}
