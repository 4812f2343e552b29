#include "loader/code_writer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/compiler.h"
#include "base/syscall.h"

/* All of this goes straight to the kernel: a preload that wraps libc may not have started yet. */

enum { CODE = PROT_READ | PROT_EXEC, EVEN_STEPS = 512, LOWEST_ADDRESS = 1 << 16 };

struct ct_code_writer ct_code_writer_open(void)
{
    long fd = CT_SYSCALL(SYS_openat, AT_FDCWD, (long)"/proc/self/mem", O_RDWR | O_CLOEXEC);
    return (struct ct_code_writer){ fd < 0 ? -1 : (int)fd };
}

void ct_code_writer_close(struct ct_code_writer *writer)
{
    if (writer->memory >= 0)
        CT_SYSCALL(SYS_close, writer->memory);
    writer->memory = -1;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(getauxval(AT_PAGESZ) - 1);
}

CT_UNSANITIZED static bool write_in_place(uintptr_t address, const uint8_t *bytes, size_t size)
{
    long start = (long)page_of(address), length = (long)(address + size) - start;
    if (CT_SYSCALL(SYS_mprotect, start, length, CODE | PROT_WRITE) != 0)
        return false;
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)address)[i] = bytes[i];
    CT_SYSCALL(SYS_mprotect, start, length, CODE);
    return true;
}

bool ct_write_code(struct ct_code_writer *writer, uintptr_t address, const void *bytes, size_t size)
{
    /* A kernel may be set to refuse writes to read-only pages. */
    if (writer->memory >= 0 && CT_SYSCALL(SYS_pwrite64, writer->memory, (long)bytes, (long)size,
                                          (long)address) != (long)size)
        ct_code_writer_close(writer);
    if (writer->memory < 0 && !write_in_place(address, bytes, size))
        return false;
    __builtin___clear_cache((char *)address, (char *)address + size);
    return true;
}

/* The kernel takes the place as a hint, so nothing that is mapped there is harmed. */
static uintptr_t map_code_between(uintptr_t hint, size_t size, uintptr_t low, uintptr_t high)
{
    long result =
        CT_SYSCALL(SYS_mmap, (long)hint, (long)size, CODE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (result < 0)
        return 0;
    if ((uintptr_t)result >= low && (uintptr_t)result + size <= high)
        return (uintptr_t)result;
    CT_SYSCALL(SYS_munmap, result, (long)size);
    return 0;
}

/* It looks only below the code, since the heap or the stack may need to grow above. */
uintptr_t ct_map_code_near(struct ct_range code, size_t size, uintptr_t reach)
{
    uintptr_t end = code.start + code.size;
    uintptr_t low = CT_MAX(end, reach + LOWEST_ADDRESS) - reach, high = code.start + reach;
    uintptr_t found = 0, step = reach / EVEN_STEPS;
    for (uintptr_t distance = size; !found && code.start >= low + distance;
         distance += CT_MIN(distance, step))
        found = map_code_between(page_of(code.start - distance), size, low, high);
    return found;
}

bool ct_can_change_code(void)
{
    static const uint8_t mark[] = "comptrace";
    uintptr_t page = map_code_between(0, sizeof mark, 0, UINTPTR_MAX);
    if (!page)
        return false;
    struct ct_code_writer writer = ct_code_writer_open();
    bool changed = ct_write_code(&writer, page, mark, sizeof mark) &&
                   memcmp((const void *)page, mark, sizeof mark) == 0;
    ct_code_writer_close(&writer);
    CT_SYSCALL(SYS_munmap, (long)page, sizeof mark);
    return changed;
}
