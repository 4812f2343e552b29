/* A C program's C++ plugin leaves by exception, pthread_exit and cancellation, from zstd too. */
#include "host.h"

int main(void)
{
    static const char *const entries[] = { "leave_by_throw", "leave_by_exit", "leave_by_cancel",
                                           "throw_through_zstd", "cancel_inside_zstd" };
    host_start();
    host_compress(NULL, 10);
    void *plugin = open_plugin("cxx");
    for (size_t i = 0; i < COUNT(entries); i++) {
        size_t bytes = 0; /* set by a destructor */
        void *result =
            join_thread(start_thread((void *(*)(void *))dlsym(plugin, entries[i]), &bytes));
        CHECK(bytes > 0 && result == (strstr(entries[i], "cancel") ? PTHREAD_CANCELED : NULL));
        host_count(bytes);
    }
    return host_finish();
}
