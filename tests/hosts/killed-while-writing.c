/* Children are killed at any instruction of their calls. The parent, and its totals, go on. */
#include "host.h"

/* The children only decompress, so the total of compression stays known. */
static _Noreturn void decompress_for_ever(const char *frame, size_t size, atomic_bool *running)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    for (char out[1];; *running = true)
        CHECK(ZSTD_decompressDCtx(context, out, sizeof out, frame, size) == 1);
}

int main(void)
{
    char frame[OUTPUT_SIZE];
    host_start();
    size_t size = ZSTD_compress(frame, sizeof frame, "x", 1, 1);
    host_count(1);
    atomic_bool *running = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (unsigned round = 0; round < 150; round++) {
        *running = false;
        pid_t child = host_fork();
        if (child == 0)
            decompress_for_ever(frame, size, running);
        while (!*running)
            usleep(50);
        CHECK(kill(child, SIGKILL) == 0 && host_wait(child) == W_EXITCODE(0, SIGKILL));
        host_compress(NULL, 2);
    }
    return host_finish();
}
