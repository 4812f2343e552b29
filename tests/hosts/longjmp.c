/* A call is left by longjmp. Later ones count, from any depth and with the same context too. */
#include "host.h"

#include <setjmp.h>

static jmp_buf escape;
static bool armed;
static char out[OUTPUT_SIZE];

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    if (armed)
        longjmp(escape, 1);
    return malloc(size);
}

static void release(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

/* The large frame leaves what the abandoned call had on the stack as it was. */
static NOINLINE void stream_from_deeper(ZSTD_CCtx *context)
{
    volatile char ballast[8192];
    ballast[0] = 0;
    for (int call = 0; call < 20; call++) {
        ZSTD_outBuffer to = { out, sizeof out, 0 };
        CHECK(ZSTD_compressStream2(context, &to, &(ZSTD_inBuffer){ input, INPUT_SIZE, 0 },
                                   ZSTD_e_end) == 0);
        host_count(check_frame(out, to.pos));
    }
    host_compress(NULL, 20 + ballast[0]);
}

int main(void)
{
    host_start();
    for (volatile int round = 0; round < 3; round++) {
        ZSTD_CCtx *context = ZSTD_createCCtx_advanced((ZSTD_customMem){ allocate, release, NULL });
        armed = true;
        if (!setjmp(escape)) {
            ZSTD_compress2(context, out, sizeof out, input, INPUT_SIZE);
            abort();
        }
        armed = false;
        ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
        stream_from_deeper(context);
        host_compress(context, 20);
        ZSTD_freeCCtx(context);
    }
    return host_finish();
}
