#include "loader/patching/copies.h"

#include <string.h>

#include "base/compiler.h"
#include "loader/patching/names.h"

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
            ct_function_in(copy, function)->code.address &&
            ct_returns_constant(image, ct_function_in(copy, function)->code.address, &result))
            return true;
    return false;
}

/* What a candidate has of one library. */
struct evidence {
    size_t functions, wrapped;
    size_t of_role[CT_INTERNAL + 1];
    bool could_have_public, has_external, is_exported;
};

static struct evidence weigh(const struct ct_copy *copy, size_t library)
{
    struct evidence evidence = { 0 };
    for (enum ct_function function = ct_library_starts[library];
         function < ct_library_starts[library + 1]; function++) {
        const struct ct_found_function *found = ct_function_in(copy, function);
        evidence.could_have_public |= ct_functions[function].role == CT_PUBLIC;
        if (!is_named(found))
            continue;
        evidence.functions++;
        evidence.wrapped += ct_is_wrapped(function);
        evidence.of_role[ct_functions[function].role]++;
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
        return evidence.of_role[CT_PUBLIC] || !evidence.could_have_public;
    /* With common names even that may be chance: libbacktrace has elf_zlib_inflate_table. */
    if (evidence.of_role[CT_INTERNAL] &&
        (!library->has_common_names ||
         evidence.of_role[CT_INTERNAL] + evidence.of_role[CT_PUBLIC] > 1))
        return true;
    /* A preload that wraps a codec exports some of its names too. */
    bool is_telling =
        evidence.of_role[CT_PUBLIC] ||
        (!library->has_common_names && (evidence.of_role[CT_VERSION] || !evidence.is_exported));
    return is_telling && (!*copy->prefix || has_plain_version(image, copy));
}

static void forget_functions(struct ct_copy *copy, size_t library, bool only_local)
{
    for (enum ct_function function = ct_library_starts[library];
         function < ct_library_starts[library + 1]; function++)
        if (!only_local || ct_function_in(copy, function)->is_local)
            *ct_function_in(copy, function) = (struct ct_found_function){ 0 };
}

static bool imports_codec(const struct ct_symbol_table *table, enum ct_codec codec)
{
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        struct ct_name name;
        if (symbol->st_shndx == SHN_UNDEF && symbol->st_name < table->strings_size &&
            ct_recognise_name(table->strings + symbol->st_name,
                              table->strings_size - symbol->st_name, &name) &&
            ct_library_of(name.function)->codec == codec)
            return true;
    }
    return false;
}

/* Forgets the functions that only share a name. Returns whether the rest is a copy. */
static bool keep_proven(const struct ct_copy_search *search, struct ct_copy *copy)
{
    const struct ct_image *image = &search->image;
    bool has_wrapped = false, is_below_proven = false, has_lone_function = false;
    for (size_t number = 0; number < CT_LIBRARY_COUNT; number++) {
        const struct ct_library *library = &ct_libraries[number];
        if (library->codec != copy->codec)
            continue;
        if (library->is_on_top && weigh(copy, number).has_external)
            forget_functions(copy, number, true);
        if (library->is_binding && weigh(copy, number).wrapped &&
            (has_wrapped || imports_codec(&search->exported, copy->codec)))
            forget_functions(copy, number, false);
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
    bool has_local = false, has_clone = false, has_whole = false;
    size_t twins = 0;
    for (enum ct_function function = copy->first; function < copy->end; function++) {
        const struct ct_found_function *found = ct_function_in(copy, function);
        copy->hides_local_copy = (twins += found->has_local_twin) > 1;
        if (!ct_is_wrapped(function))
            continue;
        if (found->is_ambiguous)
            return CT_REFUSED_SAME_NAMES;
        if (found->is_indirect)
            return CT_REFUSED_INSTRUCTION;
        has_local |= found->is_local;
        has_clone |= found->has_clone;
        has_whole |= found->code.address != 0;
        copy->may_be_inlined |= found->is_local || (found->has_lto_clone && !copy->is_exported);
    }
    return has_local && ct_elf_may_be_made_by(names, "clang version")
               ? CT_REFUSED_CHANGED_PARAMETERS
           : has_clone && (copy->may_be_inlined || !has_whole) ? CT_REFUSED_CLONES
                                                               : CT_NOT_REFUSED;
}

/* Whether a wrapped function before `end` has its entry there. */
static bool is_wrapped_at(const struct ct_copy *copy, uint64_t address, enum ct_function end)
{
    for (enum ct_function function = copy->first; function < end; function++)
        if (ct_is_wrapped(function) && ct_function_in(copy, function)->code.address == address)
            return true;
    return false;
}

static enum ct_refusal plan_entries(struct ct_arena *arena, const struct ct_image *image,
                                    struct ct_copy *copy)
{
    for (enum ct_function function = copy->first; function < copy->end; function++) {
        struct ct_found_function *found = ct_function_in(copy, function);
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

static void add_local_copy(struct ct_arena *arena, struct ct_list *copies,
                           const struct ct_copy *external)
{
    struct ct_copy *copy = ct_arena_take(arena, sizeof *copy);
    if (!copy)
        return;
    *copy = (struct ct_copy){ .codec = external->codec,
                              .prefix = external->prefix,
                              .refusal = CT_REFUSED_SAME_NAMES };
    ct_list_push(arena, copies, copy);
}

struct ct_list ct_find_copies(struct ct_arena *arena, struct ct_copy_search *search)
{
    struct ct_elf_file debug = { 0 };
    const struct ct_elf_file *names = search->file;
    search->has_symbol_table = ct_elf_symbols(names, SHT_SYMTAB).count;
    if (!search->has_symbol_table && ct_elf_open_debug_file(&debug, search->file, &search->debug)) {
        names = &debug;
        search->has_symbol_table = true;
    }
    struct ct_list candidates =
        ct_gather_candidates(arena, &search->image, names, &search->exported);

    struct ct_list copies = { 0 };
    for (size_t i = 0; i < candidates.count; i++) {
        struct ct_copy *copy = candidates.items[i];
        if (!keep_proven(search, copy))
            continue;
        if (!copy->refusal)
            copy->refusal = check_linkage(copy, names);
        if (!copy->refusal)
            copy->refusal = plan_entries(arena, &search->image, copy);
        ct_list_push(arena, &copies, copy);
        if (copy->hides_local_copy)
            add_local_copy(arena, &copies, copy);
    }
    ct_elf_close(&debug);
    return copies;
}

unsigned ct_read_version(const struct ct_image *image, const struct ct_copy *copy)
{
    for (enum ct_function function = copy->first; function < copy->end; function++) {
        uint64_t address = ct_function_in(copy, function)->code.address, result;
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
