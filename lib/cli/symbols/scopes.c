#include "cli/symbols/scopes.h"

#include <dwarf.h>

#include "cli/support/memory.h"
#include "cli/symbols/ranges.h"

enum { NESTING_LIMIT = 256 };

/* A unit, a function, or one call of a function that was inlined. */
struct scope {
    Dwarf_Die entry;
    bool is_indexed;
    struct ct_list inner; /* struct scope_range */
};

struct unit {
    struct scope scope; /* has the functions: `entry`, unless the unit is split */
    Dwarf_Die entry;    /* has the line table */
};

/* A part of a scope's code. */
struct scope_range {
    struct ct_code_range code;
    struct scope *scope;
};

static void add_ranges(struct ct_arena *arena, struct ct_list *ranges, struct scope *scope,
                       Dwarf_Die *entry)
{
    struct scope_range range = { .scope = scope };
    Dwarf_Addr base;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(entry, next, &base, &range.code.start, &range.code.end)) > 0;)
        ct_ranges_add(arena, ranges, &range, sizeof range);
}

void ct_units_index(struct ct_units *units, struct ct_arena *arena, Dwarf *dwarf)
{
    struct unit found = { 0 };
    uint8_t type;
    *units = (struct ct_units){ .arena = arena };
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(dwarf, next, &next, NULL, &type, &found.entry, &found.scope.entry) == 0;) {
        if (type != DW_UT_skeleton || !found.scope.entry.addr)
            found.scope.entry = found.entry;
        struct unit *unit = ct_alloc(arena, sizeof *unit);
        *unit = found;
        add_ranges(arena, &units->ranges, &unit->scope, &unit->entry);
    }
    ct_ranges_sort(arena, &units->ranges);
}

/*
 * A unit's functions are at any depth, since a lambda's own code may be described inside another
 * function. What was inlined into a function is there or in its blocks.
 */
static void index_inner(struct ct_arena *arena, struct scope *scope, int wanted_tag,
                        Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    if (depth == NESTING_LIMIT || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == wanted_tag &&
            (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
            struct scope *inner = ct_alloc(arena, sizeof *inner);
            inner->entry = child;
            add_ranges(arena, &scope->inner, inner, &child);
        }
        if (wanted_tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
            tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            index_inner(arena, scope, wanted_tag, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static struct scope *inner_scope_at(struct ct_arena *arena, struct scope *scope, int wanted_tag,
                                    Dwarf_Addr address)
{
    if (!scope->is_indexed) {
        index_inner(arena, scope, wanted_tag, &scope->entry, 0);
        ct_ranges_sort(arena, &scope->inner);
        scope->is_indexed = true;
    }
    const struct scope_range *range = ct_ranges_find(&scope->inner, address);
    return range ? range->scope : NULL;
}

/* The functions around an address, outermost first. */
struct chain {
    Dwarf_Die functions[NESTING_LIMIT];
    size_t count;
};

static const char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (!linkage)
        linkage =
            dwarf_formstring(dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
    const char *name = dwarf_diename(function);
    /* In C a linkage name is an internal alias, such as glibc's __GI_exit. */
    return linkage && (!name || (linkage[0] == '_' && linkage[1] == 'Z')) ? linkage : name;
}

/* Where an inlined function was called, which is the position of the frame around it. */
static void read_call_site(Dwarf_Die *inlined, Dwarf_Die *unit, struct ct_frame *frame)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        frame->public.file = dwarf_filesrc(files, file, NULL, NULL);
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0)
        frame->public.line = (uint32_t)line;
}

size_t ct_scopes_at(const struct ct_units *units, Dwarf_Addr address, struct ct_frame *found,
                    size_t capacity)
{
    const struct scope_range *range = ct_ranges_find(&units->ranges, address);
    if (!range)
        return 0;
    struct unit *unit = (struct unit *)range->scope;
    found[0] = (struct ct_frame){ 0 };
    Dwarf_Line *row = dwarf_getsrc_die(&unit->entry, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        found[0].public.file = dwarf_linesrc(row, NULL, NULL);
        found[0].public.line = (uint32_t)line;
    }

    struct chain chain = { .count = 0 };
    for (struct scope *scope =
             inner_scope_at(units->arena, &unit->scope, DW_TAG_subprogram, address);
         scope && chain.count < NESTING_LIMIT;
         scope = inner_scope_at(units->arena, scope, DW_TAG_inlined_subroutine, address))
        chain.functions[chain.count++] = scope->entry;
    /* Past the capacity, inlined functions are dropped, and the outermost function is kept. */
    size_t count = CT_MIN(chain.count, capacity);
    for (size_t i = 0; i < count; i++) {
        size_t place = i + 1 == count ? 0 : chain.count - 1 - i;
        if (i > 0) {
            found[i] = (struct ct_frame){ 0 };
            read_call_site(&chain.functions[place + 1], &unit->entry, &found[i]);
        }
        found[i].public.function = function_name(&chain.functions[place]);
        found[i].inlined = place > 0;
    }
    return CT_MAX(count, 1);
}
