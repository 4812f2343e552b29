/* Threads make their first calls while the loader is busy, once inside a waiting constructor. */
#include "host.h"

static atomic_bool stop;
static size_t (*entry)(void);

void wait_for_first_call(void);

static void *call_once(void *unused)
{
    host_count(entry());
    return unused;
}

/* The plugin's constructor calls this, with the loader's lock held. */
void wait_for_first_call(void)
{
    join_thread(start_thread(call_once, NULL));
}

static void *keep_loading(void *name)
{
    while (!stop)
        CHECK(dlclose(open_plugin(name)) == 0);
    return NULL;
}

int main(void)
{
    host_start();
    void *plugin = open_plugin("user");
    entry = (size_t(*)(void))dlsym(plugin, "compress_with_context");
    CHECK(dlclose(open_plugin("waiting")) == 0 && dlclose(plugin) == 0);

    pthread_t loader = start_thread(keep_loading, "frame-small");
    for (int round = 0; round < 400; round++) {
        plugin = open_plugin("user");
        call_plugin(plugin, "compress_with_context", 3);
        CHECK(dlclose(plugin) == 0);
    }
    stop = true;
    join_thread(loader);
    return host_finish();
}
