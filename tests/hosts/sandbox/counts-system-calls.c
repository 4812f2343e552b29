/* Traces a child that makes calls after the warm-up. Prints its system calls and its preemptions.
 */
#include "../host.h"

#include <sys/ptrace.h>
#include <sys/resource.h>

enum { WARMUP_CALLS = 10000, CALLS = 200000, PIECE = 256, PIECES_IN_FRAME = 64 };

static void make_calls(ZSTD_CCtx *context, bool streamed, int calls)
{
    char packed[INPUT_SIZE];
    for (int i = 1; i <= calls; i++) {
        ZSTD_inBuffer in = { input, PIECE, 0 };
        ZSTD_outBuffer out = { packed, sizeof packed, 0 };
        CHECK(!ZSTD_isError(
            streamed ? ZSTD_compressStream2(context, &out, &in,
                                            i % PIECES_IN_FRAME ? ZSTD_e_continue : ZSTD_e_end)
                     : ZSTD_compressCCtx(context, packed, sizeof packed, input, PIECE, 1)));
    }
}

int main(int argc, char **argv)
{
    bool streamed = strcmp(argv[argc - 1], "streamed") == 0;
    ZSTD_CCtx *context = ZSTD_createCCtx();
    make_calls(context, streamed, WARMUP_CALLS);
    pid_t child = host_fork();
    if (child == 0) {
        CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0);
        make_calls(context, streamed, CALLS);
        _exit(0);
    }
    int status;
    long stops = 0;
    struct rusage usage;
    for (; wait4(child, &status, 0, &usage) == child && WIFSTOPPED(status); stops++)
        CHECK(ptrace(PTRACE_SYSCALL, child, NULL, NULL) == 0);
    CHECK(status == 0);
    printf("%ld %ld\n", stops / 2,
           usage.ru_nivcsw); /* it stops on the way in, and on the way out */
    return 0;
}
