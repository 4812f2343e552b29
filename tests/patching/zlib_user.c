/* Compresses 10,000 bytes five times at level 4. A program, or a plugin whose `main` is renamed. */
#include <zlib.h>

int pack_pages(void);
int main(void);

__attribute__((noinline)) int pack_pages(void)
{
    static unsigned char page[10000] = "a page", packed[1000];
    int failures = 0;
    for (int i = 0; i < 5; i++) {
        uLongf size = sizeof packed;
        failures += compress2(packed, &size, page, sizeof page, 4) != Z_OK;
    }
    return failures;
}

int main(void)
{
    return pack_pages() != 0;
}
