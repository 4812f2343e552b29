/* Writes noise over the live file, header included, between its calls. The totals are lost. */
#include "host.h"

#include <fcntl.h>

static void *keep_compressing(void *stop)
{
    while (!*(atomic_bool *)stop)
        compress_once(NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    const char *path = getenv("COMPTRACE_LIVE");
    CHECK(path && argc == 2);
    host_start();
    srand48(strtol(argv[1], NULL, 10));
    int file = open(path, O_RDWR);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    unsigned char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(mapping != MAP_FAILED);
    atomic_bool stop = false;
    pthread_t thread = start_thread(keep_compressing, &stop);
    for (int round = 0; round < 400; round++) {
        size_t limit = round % 2 ? size : 512;
        size_t start = (size_t)lrand48() % limit, length = (size_t)1 << lrand48() % 13;
        for (size_t i = start; i < limit && i < start + length; i++)
            mapping[i] = lrand48() % 3 ? (unsigned char)lrand48() : 0;
        host_compress(NULL, 3);
    }
    stop = true;
    join_thread(thread);
    return host_finish();
}
