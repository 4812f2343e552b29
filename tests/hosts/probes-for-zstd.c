/* Uses zstd if the process has it, and loads it otherwise. Our wrappers make the probe succeed. */
#include "host.h"

int main(void)
{
    char out[OUTPUT_SIZE];
    host_start();
    __typeof__(&ZSTD_compress) compress =
        (__typeof__(compress))dlsym(RTLD_DEFAULT, "ZSTD_compress");
    if (!compress)
        compress = (__typeof__(compress))dlsym(dlopen("libzstd.so.1", RTLD_NOW), "ZSTD_compress");
    CHECK(compress(out, sizeof out, input, INPUT_SIZE, 1) < sizeof out);

    /* A lookup in the library itself passes the wrappers by. */
    compress = (__typeof__(compress))dlsym(dlopen("libzstd.so.1", RTLD_NOW), "ZSTD_compress");
    CHECK(compress(out, sizeof out, input, INPUT_SIZE, 1) < sizeof out);
    host_count((uint64_t)2 * INPUT_SIZE);
    return host_finish();
}
