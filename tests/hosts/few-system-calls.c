/* Before its first call, a sandbox makes all but a few system calls fatal. */
#include "filter.h"

int main(void)
{
    host_start();
    ZSTD_CCtx *context = static_context();
    pid_t child = host_fork();
    if (child == 0) {
        install_by_prctl(ONE_THREAD);
        host_compress(context, 200);
        exit(0);
    }
    CHECK(host_wait(child) == 0);
    return host_finish();
}
