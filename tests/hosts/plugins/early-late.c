#include "../host.h"

void early_late_compress(void);
void early_late_start(void);

void early_late_compress(void)
{
    host_compress(NULL, 50);
}

void early_late_start(void)
{
    host_start();
    early_late_compress();
}

__attribute__((constructor)) static void before_main(void)
{
    early_late_compress();
}

__attribute__((destructor)) static void after_exit(void)
{
    early_late_compress();
    host_finish();
}
