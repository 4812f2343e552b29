#include "stack/unwind_index.h"

#include <string.h>

#include "base/compiler.h"
#include "base/hash.h"

/* Both count from the start of the index. */
struct entry {
    int32_t function, data;
};

/* Nothing outside it is read, so wrong data does no harm and no system call is needed. */
CT_UNSANITIZED static struct ct_range segment_of_index(const struct ct_object *object)
{
    const Elf64_Phdr *header = NULL;
    for (size_t count = ct_object_segments(object, &header); count > 0; header++, count--) {
        struct ct_range segment = { object->map->l_addr + header->p_vaddr, header->p_filesz };
        if (header->p_type == PT_LOAD && header->p_flags & PF_R &&
            ct_range_holds(segment, object->unwind_index))
            return segment;
    }
    return (struct ct_range){ 0 };
}

static bool fits(struct ct_range segment, uintptr_t start, size_t size)
{
    return ct_range_holds(segment, start) && ct_range_holds(segment, start + size - 1);
}

CT_UNSANITIZED static uint32_t number_at(uintptr_t address)
{
    uint32_t number;
    __builtin_memcpy(&number, (const void *)address, sizeof number);
    return number;
}

/* The unwind data of the last function that begins at or before the instruction, or none. */
CT_UNSANITIZED static struct ct_range find_data(const struct ct_object *object,
                                                uintptr_t instruction, uintptr_t *function)
{
    const struct ct_range segment = segment_of_index(object), none = { 0 };
    const uintptr_t index = object->unwind_index;
    if (!fits(segment, index, CT_INDEX_ENTRIES) ||
        memcmp((const void *)index, CT_USUAL_INDEX_HEADER, strlen(CT_USUAL_INDEX_HEADER)) != 0)
        return none;
    const struct entry *entry = (const struct entry *)(index + CT_INDEX_ENTRIES);
    size_t count = number_at(index + CT_INDEX_COUNT);
    if (!count || !fits(segment, (uintptr_t)entry, count * sizeof *entry))
        return none;
    for (; count > 1; count -= count / 2)
        if (entry[count / 2].function <= (intptr_t)(instruction - index))
            entry += count / 2;
    *function = index + (uintptr_t)(intptr_t)entry->function;
    uintptr_t data = index + (uintptr_t)(intptr_t)entry->data;
    size_t size = fits(segment, data, sizeof(uint32_t)) ? sizeof(uint32_t) + number_at(data) : 0;
    return size && fits(segment, data, size) ? (struct ct_range){ data, size } : none;
}

CT_UNSANITIZED uintptr_t ct_function_start(const struct ct_object *object, uintptr_t instruction)
{
    /* The data's length and its common part come first, then the function's start and size. */
    enum { FUNCTION_SIZE_AT = 12 };
    uintptr_t function = 0;
    struct ct_range data = find_data(object, instruction, &function);
    return data.size >= FUNCTION_SIZE_AT + sizeof(uint32_t) &&
                   instruction - function < number_at(data.start + FUNCTION_SIZE_AT)
               ? function
               : 0;
}

CT_UNSANITIZED uint64_t ct_hash_unwind_data(const struct ct_object *object, uintptr_t instruction)
{
    uintptr_t function;
    struct ct_range data = find_data(object, instruction, &function);
    return data.size ? ct_hash((const void *)data.start, data.size, data.start) : 0;
}
