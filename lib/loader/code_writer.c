#include "loader/code_writer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/compiler.h"
#include "base/syscall.h"

/* All of this goes straight to the kernel: a preload that wraps libc may not have started yet. */

enum { CODE = PROT_READ | PROT_EXEC, EVEN_STEPS = 512, LOWEST_ADDRESS = 1 << 16 };
enum { PLACES_IN_GAP = 16, PLACE_SIZE = 1 << 16 };

void ct_code_writer_close(struct ct_code_writer *writer)
{
    if (writer->is_open)
        CT_SYSCALL(SYS_close, writer->memory);
    writer->is_open = false;
}

/* A kernel may be set to refuse such writes to read-only pages. */
static bool write_through_file(struct ct_code_writer *writer, uintptr_t address, const void *bytes,
                               size_t size)
{
    if (!writer->is_open && writer->may_open_memory) {
        writer->memory =
            (int)CT_SYSCALL(SYS_openat, AT_FDCWD, (long)"/proc/self/mem", O_RDWR | O_CLOEXEC);
        writer->is_open = writer->may_open_memory = writer->memory >= 0;
    }
    return writer->is_open && CT_SYSCALL(SYS_pwrite64, writer->memory, (long)bytes, (long)size,
                                         (long)address) == (long)size;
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
    if (!(writer->prefers_mprotect && write_in_place(address, bytes, size)) &&
        !write_through_file(writer, address, bytes, size) &&
        (writer->prefers_mprotect || !write_in_place(address, bytes, size)))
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

/*
 * Above a file, the heap or the stack may need to grow. But the gap between a program and its heap
 * is free for good, and there we do not become the first line of /proc/self/maps, which some
 * programs take for their own.
 */
uintptr_t ct_map_code_near(struct ct_range file, size_t code_size, size_t size, uintptr_t reach)
{
    uintptr_t low = CT_MAX(file.start + code_size, reach + LOWEST_ADDRESS) - reach;
    uintptr_t high = file.start + reach, found = 0, step = reach / EVEN_STEPS;
    uintptr_t heap_end =
        ct_range_holds(file, getauxval(AT_PHDR)) ? (uintptr_t)CT_SYSCALL(SYS_brk, 0) : 0;
    for (uintptr_t place = 1; !found && heap_end && place <= PLACES_IN_GAP; place++)
        found = map_code_between(page_of(file.start + file.size + place * PLACE_SIZE), size,
                                 file.start, CT_MIN(high, heap_end));
    for (uintptr_t distance = size; !found && file.start >= low + distance;
         distance += CT_MIN(distance, step))
        found = map_code_between(page_of(file.start - distance), size, low, high);
    return found;
}

bool ct_can_change_code(void)
{
    static const uint8_t mark[] = "comptrace";
    uintptr_t page = map_code_between(0, sizeof mark, 0, UINTPTR_MAX);
    if (!page)
        return false;
    struct ct_code_writer writer = { .prefers_mprotect = true, .may_open_memory = true };
    bool changed = ct_write_code(&writer, page, mark, sizeof mark) &&
                   memcmp((const void *)page, mark, sizeof mark) == 0;
    ct_code_writer_close(&writer);
    CT_SYSCALL(SYS_munmap, (long)page, sizeof mark);
    return changed;
}
