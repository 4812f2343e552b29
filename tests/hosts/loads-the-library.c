/* Loads and unloads plugins that link comptrace themselves, then forks and exits. */
#include "host.h"

static void *use_plugin(void *name)
{
    void *plugin = open_plugin(name);
    call_plugin(plugin, "compress_with_context", 10);
    CHECK(dlclose(plugin) == 0);
    return NULL;
}

int main(void)
{
    host_start();
    for (int round = 0; round < 40; round++)
        join_thread(
            start_thread(use_plugin, round % 2 ? "user-with-library" : "user-with-archive"));
    pid_t child = host_fork();
    if (child == 0)
        exit(0);
    CHECK(host_wait(child) == 0);
    return host_finish();
}
