#include "cli/symbols/language_codecs.h"

#include <string.h>

#include "base/text.h"
#include "catalog/codec_code.h"
#include "cli/support/memory.h"

enum { BEFORE_SOURCE_FOLDER = 48 };

static void add_once(struct ct_arena *arena, struct ct_list *found,
                     const struct ct_codec_code *code)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i] == code)
            return;
    ct_append(arena, found, code);
}

/* Rust's strings have no ends, so the folder before each /src/ is tried. */
static void find_in_rust(struct ct_arena *arena, struct ct_list *found, struct ct_bytes constants)
{
    static const char source[] = "/src/";
    const char *start = (const char *)constants.start, *end = start + constants.size;
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), source, strlen(source)));
         at++) {
        char path[BEFORE_SOURCE_FOLDER + sizeof source];
        size_t size = CT_MIN((size_t)(at - start), BEFORE_SOURCE_FOLDER);
        const char *nul = memrchr(at - size, '\0', size), *from = nul ? nul + 1 : at - size;
        struct ct_text text = ct_text_over(path, sizeof path);
        ct_text_add_bytes(&text, from, (size_t)(at - from) + strlen(source));
        const struct ct_codec_code *code = ct_code_of_rust_source(path);
        /* The standard library has a decompressor, for its backtraces. */
        if (code && code->codec && !strstr(path, "/rust/deps/"))
            add_once(arena, found, code);
    }
}

struct ct_list ct_find_language_codecs(struct ct_arena *arena, const struct ct_elf_file *file,
                                       const struct ct_go_table *go)
{
    struct ct_list found = { 0 };
    for (uint64_t i = 0; i < go->function_count; i++) {
        const char *name = ct_go_function_name(go, i);
        const struct ct_codec_code *code = name ? ct_code_of_function(name, "") : NULL;
        if (code && code->kind == CT_GO_PACKAGE)
            add_once(arena, &found, code);
    }
    const Elf64_Shdr *section = go->layout ? NULL : ct_elf_section(file, ".rodata");
    const uint8_t *constants =
        section ? ct_elf_at(file, section->sh_offset, section->sh_size, 1) : NULL;
    if (constants)
        find_in_rust(arena, &found, (struct ct_bytes){ constants, section->sh_size });
    return found;
}
