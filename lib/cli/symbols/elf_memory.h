/* Reading an ELF file by the addresses that it has once it is loaded. Nothing in it is trusted. */
#ifndef CT_CLI_SYMBOLS_ELF_MEMORY_H
#define CT_CLI_SYMBOLS_ELF_MEMORY_H

#include <libelf.h>

#include "loader/patching/elf_file.h"

struct ct_bytes {
    const uint8_t *start;
    size_t size;
};

/* What follows the offset, or nothing. */
struct ct_bytes ct_bytes_after(struct ct_bytes bytes, uint64_t offset);
/* A little-endian number of `size` bytes, or 0 if it is not all inside. */
uint64_t ct_number_at(struct ct_bytes bytes, uint64_t offset, size_t size);
/* NULL unless it ends inside. */
const char *ct_string_at(struct ct_bytes bytes, uint64_t offset);

/* Empty unless it is for this machine. It lasts as long as `elf`. */
struct ct_elf_file ct_elf_file_of(Elf *elf);
/* NULL if there is none, or if its content was left out, as in a debug file. */
const Elf64_Shdr *ct_elf_section(const struct ct_elf_file *file, const char *name);

/* From the address to the end of its segment in the file. */
struct ct_bytes ct_elf_bytes(const struct ct_elf_file *file, uint64_t address);
/* As it is after relocation, with a bias of 0. `relocations` is .rela.dyn, or NULL. */
uint64_t ct_elf_pointer(const struct ct_elf_file *file, const Elf64_Shdr *relocations,
                        uint64_t address);

#endif
