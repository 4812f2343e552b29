/* 1,000 short processes, four at a time. */
#include "host.h"

int main(void)
{
    host_start();
    ZSTD_CCtx *context = static_context();
    for (int batch = 0; batch < 250; batch++) {
        pid_t children[4];
        for (size_t i = 0; i < COUNT(children); i++) {
            if ((children[i] = host_fork()) == 0) {
                host_compress(context, 2);
                _exit(0);
            }
        }
        for (size_t i = 0; i < COUNT(children); i++)
            CHECK(host_wait(children[i]) == 0);
    }
    return host_finish();
}
