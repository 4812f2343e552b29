/*
 * Replaces the stack hook. A task's own stack ends in the event loop, which says nothing of who
 * wanted the work. This hook gives the codec's caller, and then the stack that queued the task.
 *
 *     cc -g stack_hook.c $(pkg-config --cflags --libs comptrace) -lzstd
 *     COMPTRACE_OUTPUT=tasks.json ./a.out && comptrace report tasks.json
 */
#include <comptrace.h>
#include <stdlib.h>
#include <zstd.h>

enum { FRAME_LIMIT = 32, TASK_LIMIT = 2 };

struct task {
    size_t size;
    void *origin[FRAME_LIMIT];
    size_t origin_depth;
    void *loop_address; /* where the task returns to the event loop */
};

static struct task queue[TASK_LIMIT], *running;
static size_t queued;

size_t comptrace_hook_capture_stack(void **frames, size_t capacity)
{
    size_t depth = comptrace_capture_stack(frames, capacity);
    if (!running)
        return depth;
    size_t kept = 0;
    while (kept < depth && frames[kept] != running->loop_address)
        kept++;
    for (size_t i = 0; i < running->origin_depth && kept < capacity; i++)
        frames[kept++] = running->origin[i];
    return kept;
}

__attribute__((noinline)) static void queue_upload(size_t size)
{
    struct task *task = &queue[queued++];
    task->size = size;
    task->origin_depth = comptrace_capture_stack(task->origin, FRAME_LIMIT);
}

__attribute__((noinline)) static void run_task(struct task *task)
{
    static char input[1 << 16], packed[ZSTD_COMPRESSBOUND(sizeof input)];
    task->loop_address = __builtin_return_address(0);
    running = task;
    if (ZSTD_isError(ZSTD_compress(packed, sizeof packed, input, task->size, 3)))
        exit(EXIT_FAILURE);
    running = NULL;
}

__attribute__((noinline)) static void save_avatar(void)
{
    queue_upload(1 << 12);
    puts("avatar queued");
}

__attribute__((noinline)) static void save_backup(void)
{
    queue_upload(1 << 16);
    puts("backup queued");
}

int main(void)
{
    comptrace_enable();
    save_avatar();
    save_backup();
    for (size_t i = 0; i < queued; i++)
        run_task(&queue[i]);

    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    int error = comptrace_snapshot_print(snapshot, COMPTRACE_TEXT, stdout);
    comptrace_snapshot_free(snapshot);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
