/* Before its first call a server moves into an empty folder; as root, it also chroots and drops. */
#include "host.h"

#include <grp.h>
#include <sys/stat.h>

int main(void)
{
    host_start();
    CHECK(mkdir("jail", 0777) == 0 && chmod("jail", 0777) == 0);
    pid_t child = host_fork();
    if (child == 0) {
        CHECK(chdir("jail") == 0);
        if (geteuid() == 0)
            CHECK(chroot(".") == 0 && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 &&
                  setuid(NOBODY) == 0);
        host_compress(NULL, 300);
        exit(0);
    }
    CHECK(host_wait(child) == 0);
    CHECK(rmdir("jail") == 0); /* so it is still empty */
    return host_finish();
}
