/* Two plugins each have their own zstd. A context must never reach the other one. */
#include "host.h"

int main(void)
{
    host_start();
    for (int round = 0; round < 4; round++) {
        void *plugins[] = { open_plugin(round % 2 ? "user" : "other-user"),
                            open_plugin(round % 2 ? "other-user" : "user") };
        for (size_t call = 0; call < 40; call++)
            call_plugin(plugins[call % 2],
                        call % 4 < 2 ? "compress_with_context" : "compress_simply", 1);
        CHECK(dlclose(plugins[0]) == 0);
        call_plugin(plugins[1], "compress_with_context", 5);
        CHECK(dlclose(plugins[1]) == 0);
    }
    return host_finish();
}
