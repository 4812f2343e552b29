/*
 * A master with workers, which compress when it tells them to. `server WORKERS [USER]`: the workers
 * change to that user. A line of stdin has the number of calls for each, or "fork" for one more.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

enum { MOST_WORKERS = 16 };

static int orders[MOST_WORKERS], answers[2], workers;

__attribute__((noinline)) static void serve(int from, uid_t user)
{
    static char input[2000], output[sizeof input];
    if (user && (setgid(user) != 0 || setuid(user) != 0))
        _exit(2);
    long count = 0;
    while (write(answers[1], "", 1) == 1 && read(from, &count, sizeof count) == sizeof count)
        while (count-- > 0)
            ZSTD_compress(output, sizeof output, input, sizeof input, 1);
    _exit(0);
}

static void await_answer(void)
{
    char answer;
    if (read(answers[0], &answer, 1) != 1)
        exit(3);
}

static void add_worker(uid_t user)
{
    int ends[2];
    if (workers == MOST_WORKERS || pipe(ends) != 0)
        exit(2);
    orders[workers++] = ends[1];
    if (fork() == 0) {
        for (int i = 0; i < workers; i++)
            close(orders[i]);
        serve(ends[0], user);
    }
    close(ends[0]);
    await_answer();
}

int main(int argc, char **argv)
{
    char line[64];
    uid_t user = argc > 2 ? (uid_t)strtol(argv[2], NULL, 10) : 0;
    if (argc < 2 || pipe(answers) != 0)
        return 2;
    while (workers < strtol(argv[1], NULL, 10))
        add_worker(user);
    puts("ready");
    for (fflush(stdout); fgets(line, sizeof line, stdin); fflush(stdout)) {
        long count = strtol(line, NULL, 10);
        if (strcmp(line, "fork\n") == 0)
            add_worker(user);
        for (int i = 0; i < workers; i++)
            if (write(orders[i], &count, sizeof count) == sizeof count)
                await_answer();
        puts("0");
    }
    for (int i = 0, status; i < workers; i++)
        if (close(orders[i]) != 0 || wait(&status) < 0 || status != 0)
            return 3;
    puts("unharmed");
    return 0;
}
