/* Links libunwind and goes on using it. */
#include "host.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

static NOINLINE int depth(void)
{
    void *frames[32];
    int count = unw_backtrace(frames, COUNT(frames));
    CHECK(count > 2);
    return count;
}

int main(void)
{
    host_start();
    for (int round = 0, first = depth(); round < 20; round++) {
        host_compress(NULL, 10);
        CHECK(depth() == first);
    }
    return host_finish();
}
