/* Plugins with the same layout but other frames take turns at one address. */
#include "host.h"

static void work(void)
{
    host_compress(NULL, 30);
}

int main(void)
{
    static const char *const names[] = { "frame-large", "frame-small", "frame-large-no-id",
                                         "frame-small-no-id" };
    host_start();
    for (size_t turn = 0; turn < 3 * COUNT(names); turn++) {
        void *plugin = open_plugin(names[turn % COUNT(names)]);
        ((void (*)(void (*)(void)))dlsym(plugin, "call_through"))(work);
        CHECK(dlclose(plugin) == 0);
    }
    return host_finish();
}
