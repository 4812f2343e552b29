#include "cli/symbols/scopes.h"

#include <dwarf.h>

#include "cli/support/memory.h"

enum { NESTING_LIMIT = 256 };

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;       /* has the line table */
    Dwarf_Die split_unit; /* has the functions: the same, unless the unit is split */
};

static bool starts_before(const void *range, const void *other)
{
    return ((const struct unit_range *)range)->start < ((const struct unit_range *)other)->start;
}

void ct_units_index(struct ct_units *units, struct ct_arena *arena, Dwarf *dwarf)
{
    struct unit_range range;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, NULL, &type, &range.unit, &range.split_unit) == 0;) {
        if (type != DW_UT_skeleton || !range.split_unit.addr)
            range.split_unit = range.unit;
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;) {
            /* The linker leaves the ranges of functions that it discarded at 0. */
            if (range.start == 0 || range.start >= range.end)
                continue;
            struct unit_range *copy = ct_alloc(arena, sizeof *copy);
            *copy = range;
            ct_append(arena, &units->ranges, copy);
        }
    }
    ct_list_sort(arena, &units->ranges, starts_before);
}

static struct unit_range *unit_at(const struct ct_units *units, Dwarf_Addr address)
{
    size_t low = 0;
    for (size_t high = units->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct unit_range *)units->ranges.items[middle])->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct unit_range *range = low ? units->ranges.items[low - 1] : NULL;
    return range && address < range->end ? range : NULL;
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

/* `thorough` also looks inside other functions, where a lambda's own code may be described. */
static bool descend(Dwarf_Die *parent, Dwarf_Addr address, struct chain *chain, int depth,
                    bool thorough)
{
    Dwarf_Die child;
    if (depth == NESTING_LIMIT || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && covers(&child, address)) {
            chain->functions[chain->count++] = child;
            descend(&child, address, chain, depth + 1, false);
            return true;
        }
        bool may_hold_code = tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
                             tag == DW_TAG_module || tag == DW_TAG_try_block ||
                             tag == DW_TAG_catch_block;
        if ((may_hold_code || thorough) && descend(&child, address, chain, depth + 1, thorough))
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
        frame->file = dwarf_filesrc(files, file, NULL, NULL);
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0)
        frame->line = (uint32_t)line;
}

size_t ct_scopes_at(const struct ct_units *units, Dwarf_Addr address, struct ct_frame *found,
                    size_t capacity)
{
    struct unit_range *range = unit_at(units, address);
    if (!range)
        return 0;
    found[0] = (struct ct_frame){ 0 };
    Dwarf_Line *row = dwarf_getsrc_die(&range->unit, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        found[0].file = dwarf_linesrc(row, NULL, NULL);
        found[0].line = (uint32_t)line;
    }

    struct chain chain = { .count = 0 };
    if (!descend(&range->split_unit, address, &chain, 0, false))
        descend(&range->split_unit, address, &chain, 0, true);
    /* Past the capacity, inlined functions are dropped, and the outermost function is kept. */
    size_t count = CT_MIN(chain.count, capacity);
    for (size_t i = 0; i < count; i++) {
        size_t place = i + 1 == count ? 0 : chain.count - 1 - i;
        if (i > 0) {
            found[i] = (struct ct_frame){ 0 };
            read_call_site(&chain.functions[place + 1], &range->unit, &found[i]);
        }
        found[i].function = function_name(&chain.functions[place]);
        found[i].inlined = place > 0;
    }
    return CT_MAX(count, 1);
}
