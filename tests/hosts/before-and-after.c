/* Calls come before libc is set up, from a library's constructor and destructor, and at exit. */
#include "host.h"

void early_late_compress(void); /* its library also keeps the total */
void early_late_start(void);

static void (*const first_of_all)(void)
    __attribute__((used, section(".preinit_array"))) = early_late_start;

int main(void)
{
    early_late_compress();
    return atexit(early_late_compress);
}
