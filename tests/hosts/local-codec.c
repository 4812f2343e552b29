/* zstd arrives with a plugin, leaves with it, and comes back at another address. */
#include "host.h"

int main(void)
{
    host_start();
    for (int round = 0; round < 4; round++) {
        void *plugin = open_plugin("user");
        CHECK(!dlsym(plugin, "no_such_symbol"));
        size_t (*entry)(void) = (size_t(*)(void))dlsym(plugin, "compress_simply");
        CHECK(!dlsym(plugin, "no_such_symbol"));
        host_count(entry());
        CHECK(dlerror()); /* still the host's own */
        call_plugin(plugin, "compress_with_context", 50);

        Dl_info zstd;
        CHECK(dladdr(dlsym(plugin, "ZSTD_versionNumber"), &zstd) && dlclose(plugin) == 0);
        CHECK(!dlopen("libzstd.so.1", RTLD_NOW | RTLD_NOLOAD));
        CHECK(mmap(zstd.dli_fbase, 4096, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED);
    }
    return host_finish();
}
