#include "loader/vdso.h"

#include <sys/auxv.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "loader/dynamic.h"

#if defined(__x86_64__)
static const char function[] = "__vdso_clock_gettime";
#else
static const char function[] = "__kernel_clock_gettime";
#endif

/* A static program has no link map for it, so one is made up. */
CT_UNSANITIZED void ct_use_vdso_clock(void)
{
    uintptr_t start = getauxval(AT_SYSINFO_EHDR);
    if (!start)
        return;
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)start;
    const Elf64_Phdr *headers = (const Elf64_Phdr *)(start + file->e_phoff);
    struct link_map map = { 0 };
    for (size_t i = 0; i < file->e_phnum; i++) {
        if (headers[i].p_type == PT_DYNAMIC) {
            map.l_ld = (Elf64_Dyn *)(start + headers[i].p_offset);
            map.l_addr = (uintptr_t)map.l_ld - headers[i].p_vaddr;
        }
    }
    uintptr_t found = ct_dynamic_lookup(&map, function);
    if (found)
        ct_clock_gettime = (ct_clock_function *)found;
}
