#include "loader/patching/copies.h"

#include <string.h>

#include "base/compiler.h"
#include "loader/patching/names.h"

/* Symbols with one codec's names and one prefix. Most turn out to be no copy. */
struct candidates {
    struct ct_arena *arena;
    const struct ct_image *image;
    struct ct_table by_prefix;
    struct ct_list list;
};

static struct ct_found_function *function_in(const struct ct_copy *copy, enum ct_function function)
{
    return (struct ct_found_function *)&copy->functions[function - copy->first];
}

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

/* ---- Reading the symbols ---- */

/* Local symbols come in groups, each after a symbol that names their source file. */
enum source_file { NAMED_SOURCE, LTO_OUTPUT, HIDDEN_BY_LINKER };

static enum source_file source_file_at(const struct ct_symbol_table *table, size_t index,
                                       size_t last_file)
{
    const char *name = table->strings + table->symbols[index].st_name;
    /* GNU ld and gold put what was global until the link after all the files. */
    if (index == last_file && (!*name || strcmp(name, "crtstuff.c") == 0))
        return HIDDEN_BY_LINKER;
    return !*name || strcmp(name, "<artificial>") == 0 || strcmp(name, "ld-temp.o") == 0
               ? LTO_OUTPUT
               : NAMED_SOURCE;
}

static void add_definition(struct ct_found_function *found, const Elf64_Sym *symbol, bool is_local,
                           bool is_exported)
{
    if (found->code.address == symbol->st_value) {
        found->is_local &= is_local;
        return;
    }
    /* A static function that shares its name with an external one is the host's own. */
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
    struct ct_found_function *found = function_in(copy, name->function);
    bool is_visible = ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
    bool is_global = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    /* Up to lz4 1.9, this is the name of a static function with other parameters. */
    if (name->function == CT_FUNCTION_LZ4_compress_destSize_extState && !is_global && is_visible &&
        source != HIDDEN_BY_LINKER)
        return;
    if (name->kind == CT_CLONE) {
        found->has_clone = true;
        found->has_lto_clone |= source == LTO_OUTPUT;
    } else if (name->kind == CT_COLD_PART) {
        found->code.cold_address = symbol->st_value;
        found->code.cold_size = symbol->st_size;
    } else {
        add_definition(found, symbol, !is_global && is_visible && source != HIDDEN_BY_LINKER,
                       is_global && is_visible && !candidates->image->is_program);
    }
}

/* Returns how many of them are global. */
CT_UNSANITIZED static size_t read_symbols(struct candidates *candidates,
                                          const struct ct_symbol_table *table)
{
    size_t last_file = 0, locals = 0;
    for (; locals < table->count && ELF64_ST_BIND(table->symbols[locals].st_info) == STB_LOCAL;
         locals++)
        if (ELF64_ST_TYPE(table->symbols[locals].st_info) == STT_FILE)
            last_file = locals;
    /* Without the files' symbols, nothing tells a hidden function from a static one. */
    enum source_file source = NAMED_SOURCE;
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        unsigned type = ELF64_ST_TYPE(symbol->st_info);
        struct ct_name name;
        if (symbol->st_name >= table->strings_size)
            continue;
        if (type == STT_FILE)
            source = source_file_at(table, i, last_file);
        else if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF &&
                 !(table->versions && table->versions[i] & CT_NOT_DEFAULT_VERSION) &&
                 ct_recognise_name(table->strings + symbol->st_name,
                                   table->strings_size - symbol->st_name, &name))
            add_symbol(candidates, symbol, &name, source);
    }
    return table->count - locals;
}

/* ---- Proof ---- */

static bool is_named(const struct ct_found_function *found)
{
    return found->code.address || found->has_clone;
}

/* Generated bindings have every public name under a prefix, but their version function does work.
 */
static bool has_plain_version(const struct ct_image *image, const struct ct_copy *copy)
{
    uint64_t result;
    for (enum ct_function function = copy->first; function < copy->end; function++)
        if (ct_functions[function].role == CT_VERSION &&
            function_in(copy, function)->code.address &&
            ct_returns_constant(image, function_in(copy, function)->code.address, &result))
            return true;
    return false;
}

/* What a candidate has of one library. */
struct evidence {
    size_t functions, wrapped;
    bool has_role[CT_INTERNAL + 1];
    bool could_have_public, has_external, is_exported;
};

static struct evidence weigh(const struct ct_copy *copy, size_t library)
{
    struct evidence evidence = { 0 };
    for (enum ct_function function = ct_library_starts[library];
         function < ct_library_starts[library + 1]; function++) {
        const struct ct_found_function *found = function_in(copy, function);
        evidence.could_have_public |= ct_functions[function].role == CT_PUBLIC;
        if (!is_named(found))
            continue;
        evidence.functions++;
        evidence.wrapped += ct_is_wrapped(function);
        evidence.has_role[ct_functions[function].role] = true;
        evidence.has_external |= found->code.address && !found->is_local;
        evidence.is_exported |= found->is_exported;
    }
    return evidence;
}

static bool is_proof(const struct ct_image *image, const struct ct_copy *copy,
                     const struct ct_library *library, struct evidence evidence)
{
    if (evidence.functions < 2)
        return false;
    if (library->is_on_top)
        return evidence.has_role[CT_PUBLIC] || !evidence.could_have_public;
    if (evidence.has_role[CT_INTERNAL])
        return true;
    /* A preload that wraps a codec exports some of its names too. */
    bool is_telling =
        evidence.has_role[CT_PUBLIC] ||
        (!library->has_common_names && (evidence.has_role[CT_VERSION] || !evidence.is_exported));
    return is_telling && (!*copy->prefix || has_plain_version(image, copy));
}

static void forget_functions(struct ct_copy *copy, size_t library, bool only_local)
{
    for (enum ct_function function = ct_library_starts[library];
         function < ct_library_starts[library + 1]; function++)
        if (!only_local || function_in(copy, function)->is_local)
            *function_in(copy, function) = (struct ct_found_function){ 0 };
}

/* Forgets the functions that only share a name. Returns whether the rest is a copy. */
static bool keep_proven(const struct ct_image *image, struct ct_copy *copy)
{
    bool has_wrapped = false, is_below_proven = false, has_lone_function = false;
    for (size_t number = 0; number < CT_LIBRARY_COUNT; number++) {
        const struct ct_library *library = &ct_libraries[number];
        if (library->codec != copy->codec)
            continue;
        if (library->is_on_top && weigh(copy, number).has_external)
            forget_functions(copy, number, true);
        struct evidence evidence = weigh(copy, number);
        bool is_proven =
            (is_below_proven || !library->is_on_top) && is_proof(image, copy, library, evidence);
        has_lone_function |= evidence.wrapped && !library->has_common_names && !*copy->prefix &&
                             !evidence.is_exported;
        has_wrapped |= is_proven && evidence.wrapped;
        copy->is_exported |= is_proven && evidence.is_exported;
        is_below_proven = is_proven;
        /* One half of a codec may hold the version of both. */
        if (!is_proven && evidence.wrapped)
            forget_functions(copy, number, false);
    }
    if (!has_wrapped && has_lone_function)
        copy->refusal = CT_REFUSED_TOO_FEW_FUNCTIONS;
    return has_wrapped || has_lone_function;
}

/* ---- Whether it can be patched ---- */

/* gcc renames a function whose parameters it changes. clang does not. */
static enum ct_refusal check_linkage(struct ct_copy *copy, const struct ct_elf_file *names)
{
    bool has_local = false, has_clone = false;
    for (enum ct_function function = copy->first; function < copy->end; function++) {
        const struct ct_found_function *found = function_in(copy, function);
        if (!ct_is_wrapped(function))
            continue;
        if (found->is_ambiguous)
            return CT_REFUSED_SAME_NAMES;
        if (found->is_indirect)
            return CT_REFUSED_INSTRUCTION;
        has_local |= found->is_local;
        has_clone |= found->has_clone;
        copy->may_be_inlined |= found->is_local || (found->has_lto_clone && !copy->is_exported);
    }
    return has_local && ct_elf_was_compiled_by_clang(names) ? CT_REFUSED_CHANGED_PARAMETERS
           : has_clone && copy->may_be_inlined              ? CT_REFUSED_CLONES
                                                            : CT_NOT_REFUSED;
}

/* Whether a wrapped function before `end` has its entry there. */
static bool is_wrapped_at(const struct ct_copy *copy, uint64_t address, enum ct_function end)
{
    for (enum ct_function function = copy->first; function < end; function++)
        if (ct_is_wrapped(function) && function_in(copy, function)->code.address == address)
            return true;
    return false;
}

static enum ct_refusal plan_entries(struct ct_arena *arena, const struct ct_image *image,
                                    struct ct_copy *copy)
{
    for (enum ct_function function = copy->first; function < copy->end; function++) {
        struct ct_found_function *found = function_in(copy, function);
        /* A linker may have folded two functions that are the same. */
        if (!ct_is_wrapped(function) || !found->code.address ||
            is_wrapped_at(copy, found->code.address, function))
            continue;
        struct ct_entry_plan *plan = ct_arena_take(arena, sizeof *plan);
        enum ct_refusal refusal =
            plan ? ct_plan_entry(image, found->code, plan) : CT_REFUSED_NO_ROOM;
        bool is_only_a_jump = refusal == CT_REFUSED_SHORT_FUNCTION && plan->count == 1 &&
                              plan->moved[0].kind == CT_JUMP;
        if (!refusal)
            found->plan = plan;
        else if (!is_only_a_jump || !is_wrapped_at(copy, plan->moved[0].target, copy->end))
            return refusal;
    }
    return CT_NOT_REFUSED;
}

struct ct_list ct_find_copies(struct ct_arena *arena, struct ct_copy_search *search)
{
    struct candidates candidates = { .arena = arena, .image = &search->image };
    struct ct_elf_file debug = { 0 };
    const struct ct_elf_file *names = search->file;
    if (!ct_elf_symbols(names, SHT_SYMTAB).count &&
        ct_elf_open_debug_file(&debug, search->file, &search->debug))
        names = &debug;
    struct ct_symbol_table table = ct_elf_symbols(names, SHT_SYMTAB);
    search->source = !table.count      ? CT_EXPORTED_NAMES
                     : names == &debug ? CT_DEBUG_FILE_SYMBOLS
                                       : CT_OWN_SYMBOLS;
    /* A whole table has the exported names too. A few of those are versions and sections. */
    size_t globals = read_symbols(&candidates, &table);
    if (globals + search->exported.count / 64 < search->exported.count)
        read_symbols(&candidates, &search->exported);

    struct ct_list copies = { 0 };
    for (size_t i = 0; i < candidates.list.count; i++) {
        struct ct_copy *copy = candidates.list.items[i];
        if (!keep_proven(&search->image, copy))
            continue;
        if (!copy->refusal)
            copy->refusal = check_linkage(copy, names);
        if (!copy->refusal)
            copy->refusal = plan_entries(arena, &search->image, copy);
        ct_list_push(arena, &copies, copy);
    }
    ct_elf_close(&debug);
    return copies;
}

unsigned ct_read_version(const struct ct_image *image, const struct ct_copy *copy)
{
    for (enum ct_function function = copy->first; function < copy->end; function++) {
        uint64_t address = function_in(copy, function)->code.address, result;
        if (ct_functions[function].role != CT_VERSION || !address ||
            !ct_returns_constant(image, address, &result))
            continue;
        enum ct_version_format format = ct_library_of(function)->version_format;
        if (format != CT_VERSION_TEXT)
            return ct_version_from(format, (uint32_t)result);
        struct ct_span text = ct_image_span(image, result, 0);
        return text.size && memchr(text.bytes, 0, text.size)
                   ? ct_parse_version((const char *)text.bytes)
                   : 0;
    }
    return 0;
}
