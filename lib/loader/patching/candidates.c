#include "loader/patching/candidates.h"

#include <string.h>

#include "base/compiler.h"
#include "loader/patching/names.h"

struct candidates {
    struct ct_arena *arena;
    const struct ct_image *image;
    struct ct_table by_prefix;
    struct ct_list list;
    const char *source_name; /* of the symbols that are being read, or empty */
};

static struct ct_copy *candidate_for(struct candidates *candidates, const struct ct_name *name)
{
    enum ct_codec codec = ct_library_of(name->function)->codec;
    char key[1 + CT_PREFIX_SIZE] = { (char)codec };
    size_t length = strlen(name->prefix);
    memcpy(key + 1, name->prefix, length + 1);
    struct ct_entry *entry =
        ct_table_intern(candidates->arena, &candidates->by_prefix, key, 1 + length);
    if (!entry || entry->value)
        return entry ? entry->value : NULL;

    size_t first = CT_FUNCTION_COUNT, end = 0;
    for (size_t library = 0; library < CT_LIBRARY_COUNT; library++) {
        if (ct_libraries[library].codec == codec) {
            first = CT_MIN(first, ct_library_starts[library]);
            end = ct_library_starts[library + 1];
        }
    }
    struct ct_copy *copy =
        ct_arena_take(candidates->arena, sizeof *copy + (end - first) * sizeof *copy->functions);
    if (!copy || !ct_list_push(candidates->arena, &candidates->list, copy))
        return NULL;
    *copy = (struct ct_copy){ .codec = codec,
                              .prefix = entry->key + 1,
                              .first = (enum ct_function)first,
                              .end = (enum ct_function)end };
    return entry->value = copy;
}

/* Local symbols come in groups, each after a symbol that names their source file. */
enum source_file { NAMED_SOURCE, LTO_OUTPUT, HIDDEN_BY_LINKER };

static enum source_file source_file_named(const char *name)
{
    return !*name || strcmp(name, "<artificial>") == 0 || strcmp(name, "ld-temp.o") == 0
               ? LTO_OUTPUT
               : NAMED_SOURCE;
}

static size_t count_locals(const struct ct_symbol_table *table)
{
    size_t count = 0;
    while (count < table->count && ELF64_ST_BIND(table->symbols[count].st_info) == STB_LOCAL)
        count++;
    return count;
}

/*
 * GNU ld and gold put what was global until the link after the last file's symbols, which are
 * crtend's. `strip -g` removes the files' names. Returns where that begins, or SIZE_MAX.
 */
static size_t start_of_hidden(const struct ct_symbol_table *table, const struct ct_elf_file *file)
{
    size_t end_of_frames = SIZE_MAX;
    for (size_t i = count_locals(table); i-- > 0;) {
        const Elf64_Sym *symbol = &table->symbols[i];
        unsigned type = ELF64_ST_TYPE(symbol->st_info);
        if (symbol->st_name >= table->strings_size)
            continue;
        const char *name = table->strings + symbol->st_name;
        if (type == STT_FILE && (!*name || strcmp(name, "crtstuff.c") == 0))
            return i;
        if (type == STT_FILE)
            break;
        if (type == STT_OBJECT && strcmp(name, "__FRAME_END__") == 0)
            end_of_frames = i;
    }
    bool has_other_order = end_of_frames != SIZE_MAX && (ct_elf_may_be_made_by(file, "LLD") ||
                                                         ct_elf_may_be_made_by(file, "mold"));
    return has_other_order ? SIZE_MAX : end_of_frames;
}

static void add_definition(struct ct_found_function *found, const Elf64_Sym *symbol, bool is_local,
                           bool is_exported)
{
    if (found->code.address == symbol->st_value) {
        found->is_local &= is_local;
        return;
    }
    /* A static function that shares its name with an external one is the host's own, or a twin. */
    found->has_local_twin |= found->code.address && is_local != found->is_local;
    if (found->code.address && is_local >= found->is_local) {
        found->is_ambiguous |= is_local == found->is_local;
        return;
    }
    found->code.address = symbol->st_value;
    found->code.size = symbol->st_size;
    found->is_local = is_local;
    found->is_exported = is_exported;
    found->is_ambiguous = false;
    found->is_indirect = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

static void add_symbol(struct candidates *candidates, const Elf64_Sym *symbol,
                       const struct ct_name *name, enum source_file source)
{
    struct ct_copy *copy = candidate_for(candidates, name);
    if (!copy)
        return;
    struct ct_found_function *found = ct_function_in(copy, name->function);
    bool is_visible = ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
    bool is_global = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    bool is_local = !is_global && is_visible && source != HIDDEN_BY_LINKER;
    if (is_local && ct_is_static_namesake(name->function, candidates->source_name))
        return;
    if (name->kind == CT_CLONE) {
        found->has_clone = true;
        found->has_lto_clone |= source == LTO_OUTPUT;
    } else if (name->kind == CT_COLD_PART) {
        found->code.cold_address = symbol->st_value;
        found->code.cold_size = symbol->st_size;
    } else {
        add_definition(found, symbol, is_local,
                       is_global && is_visible && !candidates->image->is_program);
    }
}

CT_UNSANITIZED static void read_symbols(struct candidates *candidates,
                                        const struct ct_symbol_table *table, size_t first_hidden)
{
    enum source_file source = NAMED_SOURCE;
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        unsigned type = ELF64_ST_TYPE(symbol->st_info);
        struct ct_name name;
        if (symbol->st_name >= table->strings_size)
            continue;
        if (type == STT_FILE)
            source = source_file_named(candidates->source_name = table->strings + symbol->st_name);
        else if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF &&
                 !(table->versions && table->versions[i] & CT_NOT_DEFAULT_VERSION) &&
                 ct_recognise_name(table->strings + symbol->st_name,
                                   table->strings_size - symbol->st_name, &name))
            add_symbol(candidates, symbol, &name, i > first_hidden ? HIDDEN_BY_LINKER : source);
    }
}

struct ct_list ct_gather_candidates(struct ct_arena *arena, const struct ct_image *image,
                                    const struct ct_elf_file *names,
                                    const struct ct_symbol_table *exported)
{
    struct candidates candidates = { .arena = arena, .image = image, .source_name = "" };
    struct ct_symbol_table table = ct_elf_symbols(names, SHT_SYMTAB);
    read_symbols(&candidates, &table, start_of_hidden(&table, names));
    /* A whole table has the exported names too. A few of those are versions and sections. */
    if (table.count - count_locals(&table) + exported->count / 64 < exported->count)
        read_symbols(&candidates, exported, SIZE_MAX);
    return candidates.list;
}
