#include "loader/patching/elf_file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/compiler.h"
#include "base/os.h"
#include "base/syscall.h"
#include "base/text.h"
#include "loader/object.h"

enum { LONGEST_BUILD_ID = 64 };

static const char debug_folder[] = "/usr/lib/debug";

const void *ct_elf_at(const struct ct_elf_file *file, uint64_t offset, uint64_t count, size_t size)
{
    size_t alignment = CT_MIN(size & -size, sizeof(uint64_t));
    bool is_inside = file->bytes && offset <= file->size && count <= (file->size - offset) / size;
    return is_inside && offset % alignment == 0 ? file->bytes + offset : NULL;
}

static const Elf64_Ehdr *header_of(const struct ct_elf_file *file)
{
    return ct_elf_at(file, 0, 1, sizeof(Elf64_Ehdr));
}

/* Straight from the kernel: a preload that wraps libc may not have started yet. */
bool ct_elf_open(struct ct_elf_file *file, const char *path)
{
    *file = (struct ct_elf_file){ 0 };
    long fd =
        CT_SYSCALL(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    long mapping = ct_stat((int)fd, "", 0, &status) == 0 && S_ISREG(status.st_mode)
                       ? CT_SYSCALL(SYS_mmap, 0, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                       : -1;
    CT_SYSCALL(SYS_close, fd);
    if (mapping > 0)
        *file = (struct ct_elf_file){ (const uint8_t *)mapping, (size_t)status.st_size };
    const Elf64_Ehdr *header = header_of(file);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != CT_THIS_MACHINE)
        ct_elf_close(file);
    return file->bytes;
}

void ct_elf_close(struct ct_elf_file *file)
{
    if (file->bytes)
        CT_SYSCALL(SYS_munmap, (long)file->bytes, (long)file->size);
    *file = (struct ct_elf_file){ 0 };
}

size_t ct_elf_segments(const struct ct_elf_file *file, const Elf64_Phdr **segments)
{
    const Elf64_Ehdr *header = header_of(file);
    *segments =
        header ? ct_elf_at(file, header->e_phoff, header->e_phnum, sizeof **segments) : NULL;
    return *segments ? header->e_phnum : 0;
}

/* NULL past the last. */
static const Elf64_Shdr *section_at(const struct ct_elf_file *file, size_t index)
{
    const Elf64_Ehdr *header = header_of(file);
    const Elf64_Shdr *sections = header && index < header->e_shnum
                                     ? ct_elf_at(file, header->e_shoff, index + 1, sizeof *sections)
                                     : NULL;
    return sections ? &sections[index] : NULL;
}

static const void *contents(const struct ct_elf_file *file, const Elf64_Shdr *section,
                            size_t item_size)
{
    return section && section->sh_type != SHT_NOBITS && section->sh_size >= item_size
               ? ct_elf_at(file, section->sh_offset, section->sh_size / item_size, item_size)
               : NULL;
}

/* NULL unless the last string is ended. */
static const char *strings_in(const struct ct_elf_file *file, const Elf64_Shdr *section)
{
    const char *strings = contents(file, section, 1);
    return strings && !strings[section->sh_size - 1] ? strings : NULL;
}

static const Elf64_Shdr *section_named(const struct ct_elf_file *file, const char *name)
{
    const Elf64_Shdr *names = file->bytes ? section_at(file, header_of(file)->e_shstrndx) : NULL;
    const char *strings = strings_in(file, names);
    const Elf64_Shdr *section;
    for (size_t i = 0; strings && (section = section_at(file, i)); i++)
        if (section->sh_name < names->sh_size && strcmp(strings + section->sh_name, name) == 0)
            return section;
    return NULL;
}

size_t ct_elf_build_id(const struct ct_elf_file *file, const uint8_t **bytes)
{
    size_t size = 0;
    const Elf64_Shdr *section;
    for (size_t i = 0; !size && (section = section_at(file, i)); i++)
        if (section->sh_type == SHT_NOTE && section->sh_offset % sizeof(uint32_t) == 0 &&
            contents(file, section, 1))
            size = ct_search_notes((uintptr_t)file->bytes + section->sh_offset, section->sh_size,
                                   section->sh_addralign, "GNU", NT_GNU_BUILD_ID, bytes);
    return size;
}

struct ct_symbol_table ct_elf_symbols(const struct ct_elf_file *file, uint32_t type)
{
    struct ct_symbol_table table = { 0 };
    const Elf64_Shdr *section, *versions = NULL;
    for (size_t i = 0; (section = section_at(file, i)); i++) {
        const Elf64_Shdr *names = section_at(file, section->sh_link);
        if (section->sh_type == SHT_GNU_versym && type == SHT_DYNSYM)
            versions = section;
        if (section->sh_type == type && contents(file, section, sizeof(Elf64_Sym)) &&
            strings_in(file, names))
            table = (struct ct_symbol_table){ .symbols = contents(file, section, sizeof(Elf64_Sym)),
                                              .count = section->sh_size / sizeof(Elf64_Sym),
                                              .strings = strings_in(file, names),
                                              .strings_size = names->sh_size };
    }
    if (versions)
        table.versions = ct_elf_at(file, versions->sh_offset, table.count, sizeof(Elf64_Half));
    return table;
}

bool ct_elf_may_be_made_by(const struct ct_elf_file *file, const char *tool)
{
    const Elf64_Shdr *section = section_named(file, ".comment");
    const char *comments = contents(file, section, 1);
    return !comments || memmem(comments, section->sh_size, tool, strlen(tool));
}

struct debug_search {
    const struct ct_debug_search *wanted;
    struct ct_elf_file found;
    struct ct_text path;
    const char *link; /* the name that the file gives for its debug file, or NULL */
};

static void start_path(struct debug_search *search, const char *root, const char *folder,
                       size_t length)
{
    static char buffer[PATH_MAX]; /* callers are serialised; the stack may be small */
    search->path = ct_text_over(buffer, sizeof buffer);
    ct_text_add(&search->path, root);
    ct_text_add_bytes(&search->path, folder, length);
}

/* The path so far, and these two. It is taken back to where it was. */
static void try_file(struct debug_search *search, const char *start, const char *end)
{
    const struct ct_debug_search *wanted = search->wanted;
    struct ct_elf_file *file = &search->found;
    struct ct_text path = search->path;
    const uint8_t *id = NULL;
    if (file->bytes || !end)
        return;
    ct_text_add(&path, start);
    ct_text_add(&path, end);
    if (!path.overflowed && ct_elf_open(file, path.bytes) &&
        (ct_elf_build_id(file, &id) != wanted->build_id_size || !id ||
         memcmp(id, wanted->build_id, wanted->build_id_size) != 0 ||
         !ct_elf_symbols(file, SHT_SYMTAB).count))
        ct_elf_close(file);
}

static void try_by_build_id(struct debug_search *search)
{
    char name[sizeof "/.build-id//" + 2 * (size_t)LONGEST_BUILD_ID];
    struct ct_text text = ct_text_over(name, sizeof name);
    ct_text_add(&text, "/.build-id/");
    for (size_t i = 0; i < search->wanted->build_id_size; i++) {
        ct_text_add_hex(&text, search->wanted->build_id[i], 2);
        ct_text_add(&text, i == 0 ? "/" : "");
    }
    try_file(search, name, ".debug");
}

bool ct_elf_open_debug_file(struct ct_elf_file *debug, const struct ct_elf_file *file,
                            const struct ct_debug_search *wanted)
{
    *debug = (struct ct_elf_file){ 0 };
    if (!wanted->build_id_size)
        return false;
    const Elf64_Shdr *section = section_named(file, ".gnu_debuglink");
    const char *link = contents(file, section, 1), *name = ct_base_name(wanted->path);
    size_t folder_length = (size_t)(name - wanted->path);
    struct debug_search search = { .wanted = wanted };
    search.link = link && memchr(link, 0, section->sh_size) ? link : NULL;

    start_path(&search, wanted->root, debug_folder, strlen(debug_folder));
    try_by_build_id(&search);
    ct_text_add_bytes(&search.path, wanted->path, folder_length);
    try_file(&search, "", search.link);
    start_path(&search, wanted->root, wanted->path, folder_length);
    try_file(&search, "", search.link);
    try_file(&search, ".debug/", search.link);
    for (const char *folder = wanted->folders; folder && *folder; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        start_path(&search, "", folder, length);
        try_by_build_id(&search);
        ct_text_add(&search.path, "/");
        try_file(&search, "", search.link);
        try_file(&search, name, ".debug");
        try_file(&search, name, "");
        folder += length;
    }
    *debug = search.found;
    return debug->bytes;
}
