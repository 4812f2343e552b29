/* A plugin of one day's release. The test gives each copy a build ID of its own. */
#include "../test.h"

#include <lz4.h>

void work(int sites, int calls);

static NOINLINE void descend(int depth, int calls)
{
    static char text[2000], output[4000];
    if (depth)
        descend(depth - 1, calls);
    for (int i = 0; i < calls && !depth; i++)
        LZ4_compress_default(text, output, sizeof text, sizeof output);
    KEEP_FRAME();
}

void work(int sites, int calls)
{
    for (int depth = 0; depth < sites; depth++)
        descend(depth, calls);
    KEEP_FRAME();
}
