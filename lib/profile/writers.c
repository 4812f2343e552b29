#include "profile/writers.h"

#include <fcntl.h>

#include "base/clock.h"

void ct_announce_writer(int fd)
{
    struct flock lock = { .l_type = F_RDLCK, .l_start = (off_t)ct_unix_ns(), .l_len = 1 };
    fcntl(fd, F_OFD_SETLK, &lock);
}

uint64_t ct_oldest_writer(int fd)
{
    /* The kernel names any one lock in a range, and a length of 0 is the whole file. */
    for (off_t oldest = 0;;) {
        struct flock lock = { .l_type = F_WRLCK, .l_len = oldest };
        if (fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || !lock.l_start)
            return (uint64_t)oldest;
        oldest = lock.l_start;
    }
}
