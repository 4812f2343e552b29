/*
 * damaged_files LIBRARY
 *
 * Searches many damaged versions of a small library, each just before a page that cannot be read.
 * Prints in how many a copy was found, and in how many not.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "loader/patching/copies.h"

enum { ROUNDS = 20000, ROOM = 1 << 20 };

static bool has_copy(const struct ct_elf_file *file)
{
    struct ct_arena arena = { 0 };
    struct ct_copy_search search = { .image.file = file,
                                     .exported = ct_elf_symbols(file, SHT_DYNSYM),
                                     .file = file,
                                     .debug = { .root = "", .path = "damaged" } };
    search.image.segment_count = ct_elf_segments(file, &search.image.segments);
    search.debug.build_id_size = ct_elf_build_id(file, &search.debug.build_id);
    struct ct_list copies = ct_find_copies(&arena, &search);
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_copy *copy = copies.items[i];
        ct_read_version(&search.image, copy);
        for (size_t j = 0; j < copy->end - copy->first; j++)
            if (copy->functions[j].plan)
                ct_clobbers_all_registers(&search.image, copy->functions[j].code);
    }
    ct_arena_free(&arena);
    return copies.count;
}

int main(int argc, char **argv)
{
    struct ct_elf_file whole;
    uint8_t *room =
        mmap(NULL, 2 * (size_t)ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc != 2 || !ct_elf_open(&whole, argv[1]) || mprotect(room + ROOM, ROOM, PROT_NONE) != 0)
        return 1;
    size_t size = whole.size & ~(size_t)7, found = 0;
    uint8_t *bytes = room + ROOM - size;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        memcpy(bytes, whole.bytes, size);
        for (uint64_t change = 0; change < round % 200; change++) {
            uint64_t random = ct_mix2(round, change);
            bytes[(random >> 8) % size] = (uint8_t)random;
        }
        found += has_copy(&(struct ct_elf_file){ bytes, size });
    }
    printf("%zu %zu\n", found, ROUNDS - found);
    return 0;
}
