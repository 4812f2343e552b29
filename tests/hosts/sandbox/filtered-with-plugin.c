/* Only a plugin links comptrace, so the program's prctl may go straight to libc. */
#include "../filter.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    host_start();
    void *plugin = open_plugin(argv[1]);
    install_by_prctl(ALL_BUT_CLOCK);
    call_plugin(plugin, "compress_with_context", 200);
    return host_finish();
}
