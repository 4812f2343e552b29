#include "cli/symbols/references.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/support/buffer.h"

enum { PATH_SIZE = 1024, LEA = 0x8d, OPERAND_MASK = 0xc7, RIP_RELATIVE = 0x05, LEA_SIZE = 6 };

struct ct_nameless_function {
    uint64_t start, size;
    struct ct_references *references; /* NULL until it is asked for */
};

static int compare_starts(const void *first, const void *second)
{
    const struct ct_nameless_function *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_with_address(const void *address, const void *item)
{
    const struct ct_nameless_function *function = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < function->start ? -1 : wanted - function->start >= function->size;
}

static uint64_t plus_signed(uint64_t address, uint64_t four_bytes)
{
    return address + (uint64_t)(int64_t)(int32_t)four_bytes;
}

/* An entry has its length, its CIE or 0, and as compilers write it a relative start and a size. */
static void index_functions(struct ct_nameless_functions *functions, const struct ct_elf_file *file)
{
    const Elf64_Shdr *section = ct_elf_section(file, ".eh_frame");
    functions->is_indexed = true;
    if (!section || CT_THIS_MACHINE != EM_X86_64)
        return;
    struct ct_bytes entries = ct_elf_bytes(file, section->sh_addr);
    struct ct_buffer found = { 0 };
    for (uint64_t at = 0, length; at < section->sh_size && (length = ct_number_at(entries, at, 4));
         at += 4 + length) {
        struct ct_nameless_function function = {
            .start = plus_signed(section->sh_addr + at + 8, ct_number_at(entries, at + 8, 4)),
            .size = ct_number_at(entries, at + 12, 4)
        };
        if (ct_number_at(entries, at + 4, 4))
            ct_buffer_add(&found, &function, sizeof function);
    }
    functions->items = (struct ct_nameless_function *)found.bytes;
    functions->count = found.size / sizeof *functions->items;
    if (functions->count)
        qsort(functions->items, functions->count, sizeof *functions->items, compare_starts);
}

/* A core::panic::Location starts with a path's address and length. */
static bool read_rust_path(const struct ct_elf_file *file, const Elf64_Shdr *relocations,
                           uint64_t address, char path[PATH_SIZE])
{
    static const char ending[] = ".rs";
    uint64_t length = ct_number_at(ct_elf_bytes(file, address), sizeof address, sizeof length);
    if (length < sizeof ending || length >= PATH_SIZE)
        return false;
    struct ct_bytes text = ct_elf_bytes(file, ct_elf_pointer(file, relocations, address));
    if (text.size < length)
        return false;
    memcpy(path, text.start, length);
    path[length] = '\0';
    return strcmp(path + length - strlen(ending), ending) == 0;
}

static bool is_of_standard_library(const char *path)
{
    return ct_starts_with(path, "library/") || ct_starts_with(path, "/rust/deps/") ||
           strstr(path, "/library/");
}

/* Returns whether the path is the user's. */
static bool note_rust_path(struct ct_references *found, const char *path)
{
    const struct ct_codec_code *code = ct_code_of_rust_source(path);
    if (code && code->kind == CT_RUST_CRATE && !found->codec) {
        found->codec = code->codec;
        found->implementation = code->implementation;
    }
    if (code && code->kind == CT_RUST_CRATE && found->direction == CT_UNKNOWN_DIRECTION)
        found->direction = ct_direction_of_name(strstr(path, "/src/"));
    return !code && !is_of_standard_library(path);
}

static struct ct_references read_references(const struct ct_elf_file *file,
                                            const struct ct_nameless_function *function)
{
    struct ct_references found = { .direction = CT_UNKNOWN_DIRECTION };
    const Elf64_Shdr *relocations = ct_elf_section(file, ".rela.dyn");
    struct ct_bytes code = ct_elf_bytes(file, function->start);
    bool has_users_code = false;
    /* Bytes that only look like this instruction lead to nothing that is known. */
    for (size_t at = 0; at + LEA_SIZE <= CT_MIN(code.size, function->size); at++) {
        if (code.start[at] != LEA || (code.start[at + 1] & OPERAND_MASK) != RIP_RELATIVE)
            continue;
        uint64_t target =
            plus_signed(function->start + at + LEA_SIZE, ct_number_at(code, at + 2, 4));
        struct ct_bytes data = ct_elf_bytes(file, target);
        const struct ct_codec_constant *constant = ct_constant_at(data.start, data.size);
        char path[PATH_SIZE];
        if (constant) {
            found.codec = found.codec ? found.codec : constant->codec;
            found.direction = constant->direction;
        } else if (read_rust_path(file, relocations, target, path)) {
            has_users_code |= note_rust_path(&found, path);
        }
    }
    return has_users_code ? (struct ct_references){ .direction = CT_UNKNOWN_DIRECTION,
                                                    .inlined_codec = found.codec }
                          : found;
}

struct ct_references ct_references_at(struct ct_nameless_functions *functions,
                                      const struct ct_elf_file *file, uint64_t address)
{
    if (!functions->is_indexed)
        index_functions(functions, file);
    struct ct_nameless_function *function =
        functions->count ? bsearch(&address, functions->items, functions->count, sizeof *function,
                                   compare_with_address)
                         : NULL;
    if (!function)
        return (struct ct_references){ .direction = CT_UNKNOWN_DIRECTION };
    if (!function->references) {
        function->references = ct_check_alloc(malloc(sizeof *function->references));
        *function->references = read_references(file, function);
    }
    return *function->references;
}

void ct_nameless_functions_free(struct ct_nameless_functions *functions)
{
    for (size_t i = 0; i < functions->count; i++)
        free(functions->items[i].references);
    free(functions->items);
    *functions = (struct ct_nameless_functions){ 0 };
}
