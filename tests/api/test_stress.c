/* Threads compress while others toggle, reset, take snapshots and fork. Also run under TSan. */
#include "api.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 150, COMPRESSORS = 3, CALL_SIZE = 3000 };

static atomic_bool stop;
static atomic_ulong calls_made, faults, callbacks;

static void count_callback(const char *algorithm, size_t uncompressed, size_t compressed)
{
    (void)compressed;
    callbacks++;
    faults += strncmp(algorithm, "zstd", 4) != 0 || uncompressed > CALL_SIZE;
}

static void *keep_compressing(void *name)
{
    char input[CALL_SIZE], out[2 * CALL_SIZE];
    ZSTD_CCtx *context = ZSTD_createCCtx();
    fill_with_text(input, sizeof input, 1);
    for (unsigned i = 0; !stop || i < 100; i++) {
        comptrace_label_set("thread", i % 2 ? name : NULL);
        ZSTD_outBuffer to = { out, sizeof out, 0 };
        faults += ZSTD_compressStream2(context, &to, &(ZSTD_inBuffer){ input, sizeof input, 0 },
                                       ZSTD_e_end);
        faults += ZSTD_decompress(input, sizeof input, out, to.pos) != sizeof input;
        calls_made += 2;
    }
    ZSTD_freeCCtx(context);
    return NULL;
}

static int discard(void *unused, const char *bytes, size_t size)
{
    (void)unused, (void)bytes, (void)size;
    return 0;
}

static void *keep_reading(void *unused)
{
    struct comptrace_record records[16];
    uint64_t cursor = 0;
    for (int round = 0; round < ROUNDS; round++) {
        comptrace_snapshot *snapshot = comptrace_snapshot_take();
        faults += comptrace_snapshot_write(snapshot, round % 2 ? COMPTRACE_JSON : COMPTRACE_TEXT,
                                           discard, NULL) != 0;
        const struct comptrace_site *site;
        for (size_t i = 0; (site = comptrace_snapshot_site(snapshot, i)); i++)
            faults += strcmp(site->codec, "zstd") != 0 || site->label_count > 1;
        comptrace_snapshot_free(snapshot);
        size_t count = comptrace_ring_read(&cursor, records, sizeof *records, COUNT(records), NULL);
        for (size_t i = 0; i < count; i++)
            faults += records[i].uncompressed_bytes > CALL_SIZE;
        usleep(500);
    }
    return unused;
}

static void *keep_changing(void *unused)
{
    static const char *const changes[][2] = { { "mode", "cost" },
                                              { "unwinder", "libgcc" },
                                              { "mode", "count" },
                                              { "unwinder", "libunwind" },
                                              { "mode", "calls" } };
    for (unsigned round = 0; round < ROUNDS; round++) {
        const char *const *change = changes[round % COUNT(changes)];
        comptrace_disable();
        comptrace_set_callback(round % 2 ? count_callback : NULL);
        comptrace_enable();
        faults += comptrace_ctl(change[0], NULL, NULL, change[1], strlen(change[1])) != 0;
        comptrace_reset();
        usleep(500);
    }
    return unused;
}

static void *keep_forking(void *context)
{
    for (int round = 0; round < ROUNDS / 5; round++) {
        int status = -1;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            start_afresh("calls", 1);
            compress_zeros(context, 100, 1);
            _exit(number("stats.samples") != 1);
        }
        waitpid(child, &status, 0);
        faults += status != 0;
    }
    return NULL;
}

static void run_beside_compressors(void *(*const others[])(void *), size_t count)
{
    static char names[COMPRESSORS][2] = { "a", "b", "c" };
    static _Alignas(64) char workspace[1 << 20]; /* a child of a threaded parent must not malloc */
    pthread_t compressors[COMPRESSORS], threads[3];
    stop = false;
    calls_made = 0;
    for (size_t i = 0; i < COMPRESSORS; i++)
        assert_int_equal(pthread_create(&compressors[i], NULL, keep_compressing, names[i]), 0);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, others[i],
                           i ? NULL : ZSTD_initStaticCCtx(workspace, sizeof workspace)),
            0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    stop = true;
    for (size_t i = 0; i < COMPRESSORS; i++)
        pthread_join(compressors[i], NULL);
    assert_int_equal(faults, 0);
}

TEST(everything_at_once)
{
    run_beside_compressors((void *(*const[])(void *)){ keep_forking, keep_reading, keep_changing },
                           3);
}

TEST(snapshots_and_forks_cost_no_call)
{
    callbacks = 0;
    comptrace_set_callback(count_callback);
    run_beside_compressors((void *(*const[])(void *)){ keep_forking, keep_reading }, 2);
    assert_int_equal(number("stats.calls"), calls_made);
    assert_int_equal(number("stats.samples"), calls_made);
    assert_int_equal(callbacks, calls_made);
    assert_int_equal(number("stats.uncompressed_bytes"), calls_made * CALL_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = { AFRESH(everything_at_once),
                                        AFRESH(snapshots_and_forks_cost_no_call) };
    return cmocka_run_group_tests(tests, NULL, say_nothing_at_exit);
}
