/* A daemon closes every descriptor and opens its own file on their numbers, stderr's too. */
#include "host.h"

#include <fcntl.h>

#include "../bad_frames.h"

enum { LAST_DESCRIPTOR = 40 };
static const char contents[] = "these bytes are the host's";

static void compress_deep_in_the_stack(void)
{
    char out[200 * 1024];
    for (int call = 0; call < 200; call++)
        host_count(check_frame(out, ZSTD_compress(out, sizeof out, input, INPUT_SIZE, 1)));
}

static void check_untouched(int fd)
{
    char found[2 * sizeof contents];
    CHECK(read(fd, found, sizeof found) == sizeof contents && !strcmp(found, contents));
}

int main(void)
{
    char path[64];
    host_start();
    int file = memfd_create("data", 0);
    CHECK(pwrite(file, contents, sizeof contents, 0) == sizeof contents);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);

    pid_t child = host_fork();
    if (child == 0) {
        host_compress(NULL, 100);
        closefrom(STDERR_FILENO);
        for (int fd = STDERR_FILENO; fd <= LAST_DESCRIPTOR; fd++)
            CHECK(open(path, O_RDWR) == fd);
        has_no_table(compress_deep_in_the_stack, 0x1001);
        for (int fd = STDERR_FILENO; fd <= LAST_DESCRIPTOR; fd++)
            check_untouched(fd);
        exit(0);
    }
    CHECK(host_wait(child) == 0);
    check_untouched(file);
    return host_finish();
}
