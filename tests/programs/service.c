/* Makes as many calls of each kind as a line of stdin asks for, and then answers with a line. */
#include <comptrace.h>
#include <zlib.h>
#include <zstd.h>

#include "../test.h"

#pragma weak comptrace_label_set

enum { PAGE = 4000, ROW = 1000 };

static char text[PAGE], out[2 * PAGE];

static NOINLINE void render_page(ZSTD_CCtx *context, const char *tenant)
{
    if (comptrace_label_set)
        comptrace_label_set("tenant", tenant);
    ZSTD_compressCCtx(context, out, sizeof out, text, PAGE, 1);
    if (comptrace_label_set)
        comptrace_label_set("tenant", NULL);
}

static NOINLINE void write_row(void)
{
    compress2((Bytef *)out, &(uLongf){ sizeof out }, (const Bytef *)text, ROW, 2);
    KEEP_FRAME();
}

int main(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    uint64_t seed = 0;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        for (long i = strtol(line, NULL, 10); i > 0; i--) {
            fill_with_text(text, PAGE, ++seed);
            render_page(context, i % 4 ? "a" : "b");
            if (i % 2)
                write_row();
        }
        puts("done");
        fflush(stdout);
    }
    return 0;
}
