#include "stack/java/vm_structs.h"

#include <string.h>

#include "loader/dynamic.h"

/* Each table is an array that ends with a nameless entry. Variables give the entries' layout. */
struct table {
    const char *start, *stride, *name, *second_name;
};

static const struct table fields = { "gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride",
                                     "gHotSpotVMStructEntryTypeNameOffset",
                                     "gHotSpotVMStructEntryFieldNameOffset" };
static const struct table types = { "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride",
                                    "gHotSpotVMTypeEntryTypeNameOffset", NULL };
static const struct table constants = { "gHotSpotVMIntConstants",
                                        "gHotSpotVMIntConstantEntryArrayStride",
                                        "gHotSpotVMIntConstantEntryNameOffset", NULL };

static bool read_variable(const struct link_map *jvm, const char *name, uintptr_t *value)
{
    struct ct_range variable = ct_dynamic_extent(jvm, name);
    if (variable.size != sizeof *value)
        return false;
    *value = *(const uintptr_t *)variable.start;
    return true;
}

static const char *string_at(uintptr_t address)
{
    return *(const char *const *)address;
}

/* The address of one column of the entry with that name, or NULL. */
static const void *find(const struct link_map *jvm, const struct table *table, const char *name,
                        const char *second_name, const char *column)
{
    uintptr_t entry, stride, to_name, to_second_name = 0, to_column;
    if (!read_variable(jvm, table->start, &entry) || !read_variable(jvm, table->stride, &stride) ||
        !read_variable(jvm, table->name, &to_name) || !read_variable(jvm, column, &to_column) ||
        (second_name && !read_variable(jvm, table->second_name, &to_second_name)) || !entry ||
        !stride)
        return NULL;
    for (; string_at(entry + to_name); entry += stride)
        if (strcmp(string_at(entry + to_name), name) == 0 &&
            (!second_name || strcmp(string_at(entry + to_second_name), second_name) == 0))
            return (const void *)(entry + to_column);
    return NULL;
}

bool ct_has_vm_structs(const struct link_map *map)
{
    return ct_dynamic_extent(map, fields.start).start;
}

ptrdiff_t ct_vm_offset(const struct link_map *jvm, const char *type, const char *field)
{
    const ptrdiff_t *offset = find(jvm, &fields, type, field, "gHotSpotVMStructEntryOffsetOffset");
    return offset ? *offset : -1;
}

const void *ct_vm_static(const struct link_map *jvm, const char *type, const char *field)
{
    void *const *address = find(jvm, &fields, type, field, "gHotSpotVMStructEntryAddressOffset");
    return address ? *address : NULL;
}

int ct_vm_constant(const struct link_map *jvm, const char *name)
{
    const int *value = find(jvm, &constants, name, NULL, "gHotSpotVMIntConstantEntryValueOffset");
    return value ? *value : -1;
}

const void *ct_vm_flag(const struct link_map *jvm, const char *name)
{
    const uintptr_t *first = ct_vm_static(jvm, "JVMFlag", "flags");
    const size_t *count = ct_vm_static(jvm, "JVMFlag", "numFlags");
    const size_t *size = find(jvm, &types, "JVMFlag", NULL, "gHotSpotVMTypeEntrySizeOffset");
    ptrdiff_t to_name = ct_vm_offset(jvm, "JVMFlag", "_name");
    ptrdiff_t to_value = ct_vm_offset(jvm, "JVMFlag", "_addr");
    if (!first || !count || !size || to_name < 0 || to_value < 0)
        return NULL;
    for (uintptr_t flag = *first; flag < *first + *count * *size; flag += *size) {
        const char *its_name = string_at(flag + (uintptr_t)to_name);
        if (its_name && strcmp(its_name, name) == 0)
            return *(void *const *)(flag + (uintptr_t)to_value);
    }
    return NULL;
}
