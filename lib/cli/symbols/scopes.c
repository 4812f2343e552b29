#include "cli/symbols/scopes.h"

#include <dwarf.h>

#include "cli/support/memory.h"
#include "cli/symbols/ranges.h"

enum { NESTING_LIMIT = 256 };

struct unit {
    Dwarf_Die entry;       /* has the line table */
    Dwarf_Die split_entry; /* has the functions: the same, unless the unit is split */
    bool is_indexed;
    struct ct_list functions; /* struct entry_range */
};

/* A part of the code of a unit, or of a function. */
struct entry_range {
    struct ct_code_range code;
    struct unit *unit;
    Dwarf_Die entry;
};

static void add_ranges(struct ct_arena *arena, struct ct_list *ranges, struct unit *unit,
                       Dwarf_Die *entry)
{
    struct entry_range range = { .unit = unit, .entry = *entry };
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
         dwarf_get_units(dwarf, next, &next, NULL, &type, &found.entry, &found.split_entry) == 0;) {
        if (type != DW_UT_skeleton || !found.split_entry.addr)
            found.split_entry = found.entry;
        struct unit *unit = ct_alloc(arena, sizeof *unit);
        *unit = found;
        add_ranges(arena, &units->ranges, unit, &unit->entry);
    }
    ct_ranges_sort(arena, &units->ranges);
}

/* At any depth, since a lambda's own code may be described inside another function. */
static void index_functions(struct ct_arena *arena, struct unit *unit, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    if (depth == NESTING_LIMIT || dwarf_child(parent, &child) != 0)
        return;
    do {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            add_ranges(arena, &unit->functions, unit, &child);
        index_functions(arena, unit, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static struct entry_range *function_at(struct ct_arena *arena, struct unit *unit,
                                       Dwarf_Addr address)
{
    if (!unit->is_indexed) {
        index_functions(arena, unit, &unit->split_entry, 0);
        ct_ranges_sort(arena, &unit->functions);
        unit->is_indexed = true;
    }
    return ct_ranges_find(&unit->functions, address);
}

/* The functions around an address, outermost first. */
struct chain {
    Dwarf_Die functions[NESTING_LIMIT];
    size_t count;
};

static bool covers(Dwarf_Die *entry, Dwarf_Addr address)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        if (start != 0 && address >= start && address < end)
            return true;
    return false;
}

/* Adds those that were inlined into `parent`. */
static bool descend(Dwarf_Die *parent, Dwarf_Addr address, struct chain *chain, int depth)
{
    Dwarf_Die child;
    if (depth == NESTING_LIMIT || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && covers(&child, address)) {
            chain->functions[chain->count++] = child;
            descend(&child, address, chain, depth + 1);
            return true;
        }
        bool may_hold_code =
            tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if (may_hold_code && descend(&child, address, chain, depth + 1))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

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
    const struct entry_range *range = ct_ranges_find(&units->ranges, address);
    if (!range)
        return 0;
    found[0] = (struct ct_frame){ 0 };
    Dwarf_Line *row = dwarf_getsrc_die(&range->unit->entry, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        found[0].public.file = dwarf_linesrc(row, NULL, NULL);
        found[0].public.line = (uint32_t)line;
    }

    struct chain chain = { .count = 0 };
    struct entry_range *function = function_at(units->arena, range->unit, address);
    if (function) {
        chain.functions[chain.count++] = function->entry;
        descend(&function->entry, address, &chain, 1);
    }
    /* Past the capacity, inlined functions are dropped, and the outermost function is kept. */
    size_t count = CT_MIN(chain.count, capacity);
    for (size_t i = 0; i < count; i++) {
        size_t place = i + 1 == count ? 0 : chain.count - 1 - i;
        if (i > 0) {
            found[i] = (struct ct_frame){ 0 };
            read_call_site(&chain.functions[place + 1], &range->unit->entry, &found[i]);
        }
        found[i].public.function = function_name(&chain.functions[place]);
        found[i].inlined = place > 0;
    }
    return CT_MAX(count, 1);
}
