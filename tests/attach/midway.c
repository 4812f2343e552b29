/*
 * Is attached to in the middle of its work. At one line of stdin it begins calls and streams, and
 * at the next it ends them.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#define CHECK(condition) ((condition) ? (void)0 : abort())
#define USE(name) static __attribute__((noinline)) void *name(void *unused)

enum { SIZE = 1000, MUCH = 1 << 20, THREADS = 2 };

static Bytef text[MUCH], packed[2 * MUCH];
static size_t frame_size;
static sem_t is_stuck, may_go_on;

/* A call that touches this is stuck in the handler, until the page can be read again. */
static struct {
    uLongf room;
    char frame[SIZE];
} * trap;

static void on_fault(int signal)
{
    (void)signal;
    sem_post(&is_stuck);
    sem_wait(&may_go_on); /* NOLINT(bugprone-signal-handler,cert-sig30-c): a fault is synchronous */
}

USE(use_zlib)
{
    static Bytef out[SIZE];
    for (int i = 0; i < 2; i++)
        CHECK(compress2(out, &trap->room, text, SIZE, 3) == Z_OK);
    return unused;
}

USE(use_zstd)
{
    static char out[SIZE];
    for (int i = 0; i < 2; i++)
        CHECK(ZSTD_decompress(out, SIZE, trap->frame, frame_size) == SIZE);
    return unused;
}

static z_stream stream;
static gzFile file;
static ZSTD_CCtx *threaded;

static void feed(int flush, ZSTD_EndDirective directive)
{
    stream.next_in = text, stream.avail_in = SIZE;
    stream.next_out = packed, stream.avail_out = sizeof packed;
    CHECK(deflate(&stream, flush) >= Z_OK);
    CHECK(gzwrite(file, text, MUCH) == MUCH);
    ZSTD_outBuffer out = { packed, sizeof packed, 0 };
    ZSTD_inBuffer in = { text, MUCH, 0 };
    CHECK(ZSTD_compressStream2(threaded, &out, &in, directive) == 0);
}

static void begin(pthread_t threads[THREADS])
{
    trap->room = SIZE;
    frame_size = ZSTD_compress(trap->frame, SIZE, text, SIZE, 1);
    mprotect(trap, sizeof *trap, PROT_NONE);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, i ? use_zlib : use_zstd, NULL) == 0 &&
              sem_wait(&is_stuck) == 0);
    CHECK(deflateInit(&stream, 2) == Z_OK && (file = gzopen("/dev/null", "w1")));
    ZSTD_CCtx_setParameter(threaded = ZSTD_createCCtx(), ZSTD_c_nbWorkers, 2);
    feed(Z_NO_FLUSH, ZSTD_e_flush);
}

static void end(const pthread_t threads[THREADS])
{
    mprotect(trap, sizeof *trap, PROT_READ | PROT_WRITE);
    for (int i = 0; i < THREADS; i++)
        sem_post(&may_go_on);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    feed(Z_FINISH, ZSTD_e_end);
    CHECK(deflateEnd(&stream) == Z_OK && gzclose(file) == Z_OK);
    ZSTD_freeCCtx(threaded);
}

int main(void)
{
    pthread_t threads[THREADS];
    char line[8];
    trap = mmap(NULL, sizeof *trap, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sem_init(&is_stuck, 0, 0);
    sem_init(&may_go_on, 0, 0);
    signal(SIGSEGV, on_fault);
    puts("ready");
    for (int turn = 0; fflush(stdout) == 0 && fgets(line, sizeof line, stdin); turn++) {
        if (turn % 2)
            end(threads);
        else
            begin(threads);
        puts("done");
    }
    puts("unharmed");
    return 0;
}
