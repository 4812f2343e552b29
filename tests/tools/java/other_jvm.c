/* A library that looks like a JVM of another make, and a host that compresses from generated code.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

#ifdef LIBRARY
int JNI_GetCreatedJavaVMs(void);

int JNI_GetCreatedJavaVMs(void)
{
    abort();
}
#else
static int pack(void)
{
    Bytef text[200] = { 0 }, packed[200];
    uLongf size = sizeof packed;
    return compress(packed, &size, text, sizeof text) == Z_OK;
}

/* It has no address in it, so a copy works anywhere. */
__attribute__((section("template"), noinline)) static int call_and_negate(int (*function)(void))
{
    return !function();
}

int main(void)
{
    extern char template_start[] __asm__("__start_template"),
        template_end[] __asm__("__stop_template");
    size_t size = (size_t)(template_end - template_start);
    char *code =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, (const void *)call_and_negate, size);
    __builtin___clear_cache(code, code + size);
    return ((__typeof__(call_and_negate) *)code)(pack);
}
#endif
