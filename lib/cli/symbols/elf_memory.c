#include "cli/symbols/elf_memory.h"

#include <string.h>

struct ct_bytes ct_bytes_after(struct ct_bytes bytes, uint64_t offset)
{
    return offset < bytes.size ? (struct ct_bytes){ bytes.start + offset, bytes.size - offset }
                               : (struct ct_bytes){ 0 };
}

uint64_t ct_number_at(struct ct_bytes bytes, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    bytes = ct_bytes_after(bytes, offset);
    if (bytes.start && bytes.size >= size)
        memcpy(&number, bytes.start, size);
    return number;
}

const char *ct_string_at(struct ct_bytes bytes, uint64_t offset)
{
    bytes = ct_bytes_after(bytes, offset);
    return bytes.start && memchr(bytes.start, '\0', bytes.size) ? (const char *)bytes.start : NULL;
}

struct ct_elf_file ct_elf_file_of(Elf *elf)
{
    struct ct_elf_file file = { 0 };
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    if (header && header->e_machine == CT_THIS_MACHINE)
        file.bytes = (const uint8_t *)elf_rawfile(elf, &file.size);
    return file;
}

const Elf64_Shdr *ct_elf_section(const struct ct_elf_file *file, const char *name)
{
    const Elf64_Ehdr *header = ct_elf_at(file, 0, 1, sizeof *header);
    const Elf64_Shdr *sections =
        header ? ct_elf_at(file, header->e_shoff, header->e_shnum, sizeof *sections) : NULL;
    if (!sections || header->e_shstrndx >= header->e_shnum)
        return NULL;
    struct ct_bytes names = ct_bytes_after((struct ct_bytes){ file->bytes, file->size },
                                           sections[header->e_shstrndx].sh_offset);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const char *other = ct_string_at(names, sections[i].sh_name);
        if (other && strcmp(name, other) == 0 && sections[i].sh_type != SHT_NOBITS)
            return &sections[i];
    }
    return NULL;
}

struct ct_bytes ct_elf_bytes(const struct ct_elf_file *file, uint64_t address)
{
    const Elf64_Phdr *segments;
    for (size_t i = 0, count = ct_elf_segments(file, &segments); i < count; i++) {
        const Elf64_Phdr *segment = &segments[i];
        if (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_filesz)
            continue;
        const uint8_t *start = ct_elf_at(file, segment->p_offset, segment->p_filesz, 1);
        return ct_bytes_after((struct ct_bytes){ start, start ? segment->p_filesz : 0 },
                              address - segment->p_vaddr);
    }
    return (struct ct_bytes){ 0 };
}

uint64_t ct_elf_pointer(const struct ct_elf_file *file, const Elf64_Shdr *relocations,
                        uint64_t address)
{
    uint64_t in_place = ct_number_at(ct_elf_bytes(file, address), 0, sizeof in_place);
    size_t count = relocations && !in_place ? relocations->sh_size / sizeof(Elf64_Rela) : 0;
    const Elf64_Rela *items =
        count ? ct_elf_at(file, relocations->sh_offset, count, sizeof *items) : NULL;
    /* lld leaves a 0 there. Those that name no symbol come first, in order. */
    for (size_t low = 0, high = count; items && low < high;) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].r_offset == address)
            return (uint64_t)items[middle].r_addend;
        if (items[middle].r_info == items[0].r_info && items[middle].r_offset < address)
            low = middle + 1;
        else
            high = middle;
    }
    return in_place;
}
