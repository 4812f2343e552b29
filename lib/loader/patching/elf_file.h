/* What the loader does not map of an ELF file: its symbol table. Nothing in the file is trusted. */
#ifndef CT_LOADER_PATCHING_ELF_FILE_H
#define CT_LOADER_PATCHING_ELF_FILE_H

#include "base/arena.h"
#include "loader/dynamic.h"

#if defined(__x86_64__)
enum { CT_THIS_MACHINE = EM_X86_64 };
#elif defined(__aarch64__)
enum { CT_THIS_MACHINE = EM_AARCH64 };
#else
#error "Add this machine, and its rows in cli/launch/run_folder.c."
#endif

/* All of these take a zeroed one too, which holds nothing. */
struct ct_elf_file {
    const uint8_t *bytes;
    size_t size;
};

/* Maps a file of this machine's class and architecture. No descriptor is kept. */
bool ct_elf_open(struct ct_elf_file *file, const char *path);
void ct_elf_close(struct ct_elf_file *file);

/* `count` items at this offset, or NULL if they are not all inside. */
const void *ct_elf_at(const struct ct_elf_file *file, uint64_t offset, uint64_t count, size_t size);

size_t ct_elf_segments(const struct ct_elf_file *file, const Elf64_Phdr **segments);
size_t ct_elf_build_id(const struct ct_elf_file *file, const uint8_t **bytes);
/* SHT_SYMTAB or SHT_DYNSYM. Its count is 0 if there is none. */
struct ct_symbol_table ct_elf_symbols(const struct ct_elf_file *file, uint32_t type);
/* Whether this is among the compilers and linkers that the file names. True if it names none. */
bool ct_elf_may_be_made_by(const struct ct_elf_file *file, const char *tool);

/* More folders of debug files, with colons between them. --debug-dir adds to it. */
#define CT_DEBUG_FOLDERS_VARIABLE "COMPTRACE_DEBUG_DIRS"

/* Where a file's debug file may be. */
struct ct_debug_search {
    const char *root;    /* of the process, as we see it: empty for our own */
    const char *path;    /* of the file, below the root */
    const char *folders; /* the value of that variable, or NULL */
    const uint8_t *build_id;
    size_t build_id_size;
};

/* One that has a symbol table and the same build ID, where gdb would look for it. */
bool ct_elf_open_debug_file(struct ct_elf_file *debug, const struct ct_elf_file *file,
                            const struct ct_debug_search *search);

#endif
