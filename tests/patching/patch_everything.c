/*
 * A preload that patches every exported function of every library with a stub that only runs the
 * moved instructions, and says on stderr how many that were.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "loader/code_writer.h"
#include "loader/patching/stub.h"

static const ct_word off;
static const ct_word *const flag = &off;

static size_t patch_library(const struct ct_object *object, struct ct_code_writer *writer)
{
    struct ct_image image = { .bias = object->map->l_addr };
    image.segment_count = ct_object_segments(object, &image.segments);
    struct ct_symbol_table table = ct_dynamic_symbols(object->map);
    size_t room = (table.count + 1) * CT_LARGEST_STUB, patched = 0;
    uintptr_t next = ct_map_code_near(object->range, object->range.size, room, CT_JUMP_REACH);
    for (const Elf64_Sym *symbol = table.symbols; symbol < table.symbols + table.count; symbol++) {
        struct ct_entry_plan plan;
        struct ct_function_code function = { .address = symbol->st_value, .size = symbol->st_size };
        /* An alias finds our jump, and is refused. */
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            ct_plan_entry(&image, function, &plan))
            continue;
        uint8_t bytes[CT_LARGEST_STUB], jump[CT_LARGEST_PATCH];
        struct ct_assembly stub = { .bytes = bytes, .address = next }, patch = { .bytes = jump };
        ct_assemble_stub(&stub, &patch,
                         (struct ct_stub_request){ .plan = &plan,
                                                   .bias = image.bias,
                                                   .data.flag_pointer = (uintptr_t)&flag,
                                                   .keeps_registers = true });
        if (stub.refusal || patch.refusal || !ct_write_code(writer, next, bytes, stub.size) ||
            !ct_write_code(writer, patch.address, jump, patch.size))
            abort();
        next += CT_LARGEST_STUB;
        patched++;
    }
    return patched;
}

__attribute__((constructor)) static void patch_everything(void)
{
    struct ct_code_writer writer = { .may_open_memory = true };
    size_t libraries = 0, functions = 0;
    for (const struct link_map *map = ct_own_object().map; (map = ct_objects_next(map));) {
        struct ct_object object;
        if (ct_object_at((uintptr_t)map->l_ld, &object) && strchr(map->l_name, '/')) {
            functions += patch_library(&object, &writer);
            libraries++;
        }
    }
    ct_code_writer_close(&writer);
    fprintf(stderr, "patched %zu functions in %zu libraries\n", functions, libraries);
}
