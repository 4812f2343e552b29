/* Has zstd's trace hooks itself: in the program, in a library, or else in a plugin. */
#include "host.h"

__attribute__((weak)) size_t check_hooks(void);

int main(void)
{
    host_start();
    if (check_hooks)
        host_count(check_hooks());
    else
        call_plugin(open_plugin("hooks"), "check_hooks", 1);
    return host_finish();
}
