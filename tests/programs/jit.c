/*
 * A tiny JIT: it copies a function into memory that is in no file, and compresses below it.
 *
 *     jit STEP...
 *
 *     new        makes another copy, which the next steps use
 *     name TEXT  adds a line for that copy to the perf map
 *     line TEXT  adds any line
 *     call       compresses below the copy
 *     flood N    makes N copies, and calls each
 *     fork       goes on in a child
 *     shell TEXT runs a command, with the perf map's path in $MAP
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

#if defined(__x86_64__)
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
/* stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret */
static const unsigned code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#endif

enum { ROOM = 1 << 20 };

static char *copy, map_path[64];
static volatile size_t sink;

static void make_copy(void)
{
    static char *room;
    if (!room)
        room = mmap(NULL, ROOM, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                    0);
    copy = memcpy(copy ? copy + sizeof code : room, code, sizeof code);
    __builtin___clear_cache(copy, copy + sizeof code);
}

static void compress(void)
{
    char packed[99];
    sink += ZSTD_compress(packed, sizeof packed, "abc", 3, 1);
}

static __attribute__((noinline)) void enter(void)
{
    ((void (*)(void (*)(void)))copy)(compress);
    sink++;
}

static void add_line(const char *text, int is_name)
{
    FILE *map = fopen(map_path, "a");
    if (is_name)
        fprintf(map, "%lx %zx ", (unsigned long)copy, sizeof code);
    fprintf(map, "%s\n", text);
    fclose(map);
}

static void announce_map(void)
{
    snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
    unlink(map_path);
    setenv("MAP", map_path, 1);
    puts(map_path);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    announce_map();
    make_copy();
    for (char **step = argv + 1; step < argv + argc; step++) {
        long calls = 0;
        int is_flood = strcmp(*step, "flood") == 0, status;
        if (strcmp(*step, "new") == 0) {
            make_copy();
        } else if (strcmp(*step, "name") == 0 || strcmp(*step, "line") == 0) {
            add_line(step[1], **step == 'n');
            step++;
        } else if (strcmp(*step, "fork") == 0) {
            if (fork() != 0)
                return wait(&status) < 0 || status != 0;
            announce_map();
        } else if (strcmp(*step, "shell") == 0) {
            if (system(*++step) != 0) /* NOLINT(cert-env33-c): that is the step */
                return 1;
        } else {
            calls = is_flood ? strtol(*++step, NULL, 10) : 1;
        }
        for (volatile long left = calls; left > 0; left--) {
            if (is_flood)
                make_copy();
            enter();
        }
    }
    return 0;
}
