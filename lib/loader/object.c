#include "loader/object.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/compiler.h"
#include "base/hash.h"
#include "base/os.h"
#include "base/text.h"
#include "loader/dynamic.h"

/* Bounds a walk that a concurrent dlclose has sent astray. */
enum { HALF_LOADED_LIMIT = 256 };

static _Atomic(const struct link_map *) last_permanent;

bool ct_object_at(uintptr_t address, struct ct_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map)
        return false;
    object->map = found.dlfo_link_map;
    object->range.start = (uintptr_t)found.dlfo_map_start;
    object->range.size = (uintptr_t)found.dlfo_map_end - object->range.start;
    object->unwind_index = (uintptr_t)found.dlfo_eh_frame;
    return true;
}

struct ct_object ct_own_object(void)
{
    struct ct_object own = { 0 };
    ct_object_at((uintptr_t)ct_object_at, &own);
    return own;
}

CT_UNSANITIZED bool ct_is_main_program(const struct link_map *map)
{
    return !map->l_prev && !map->l_name[0];
}

CT_UNSANITIZED size_t ct_object_segments(const struct ct_object *object, const Elf64_Phdr **headers)
{
    /* The program's range may be one segment only, without the file's header. */
    if (ct_is_main_program(object->map)) {
        *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
        return getauxval(AT_PHNUM);
    }
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)object->range.start;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    /* Tools that rewrite a library move its headers, maybe to where nothing is mapped. */
    uintptr_t first = object->range.start + file->e_phoff;
    uintptr_t last = first + file->e_phnum * sizeof **headers - 1;
    if (last - object->range.start >= CT_PAGE &&
        !(ct_range_holds(object->range, last) && ct_readable(first) && ct_readable(last)))
        return 0;
    *headers = (const Elf64_Phdr *)first;
    return file->e_phnum;
}

CT_UNSANITIZED size_t ct_search_notes(uintptr_t at, size_t size, size_t alignment,
                                      const char *owner, uint32_t type, const uint8_t **bytes)
{
    size_t padding = alignment == 8 ? 7 : 3;
    while (size >= sizeof(Elf64_Nhdr)) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        size_t description = (sizeof *note + note->n_namesz + padding) & ~padding;
        size_t length = (description + note->n_descsz + padding) & ~padding;
        if (description + note->n_descsz > size)
            break;
        if (note->n_type == type && note->n_namesz == strlen(owner) + 1 &&
            memcmp(note + 1, owner, note->n_namesz) == 0) {
            *bytes = (const uint8_t *)(at + description);
            return note->n_descsz;
        }
        at += length;
        size -= CT_MIN(length, size);
    }
    return 0;
}

CT_UNSANITIZED size_t ct_object_note(const struct ct_object *object, const char *owner,
                                     uint32_t type, const uint8_t **bytes)
{
    const Elf64_Phdr *headers = NULL;
    size_t count = ct_object_segments(object, &headers);
    for (const Elf64_Phdr *header = headers; count > 0; header++, count--) {
        if (header->p_type != PT_NOTE)
            continue;
        uintptr_t notes = object->map->l_addr + header->p_vaddr;
        uintptr_t last = notes + header->p_filesz - 1;
        bool beside_headers = notes / CT_PAGE == (uintptr_t)header / CT_PAGE &&
                              last / CT_PAGE == (uintptr_t)header / CT_PAGE;
        if (!beside_headers &&
            !(header->p_filesz <= CT_PAGE && ct_readable(notes) && ct_readable(last)))
            continue;
        size_t size = ct_search_notes(notes, header->p_filesz, header->p_align, owner, type, bytes);
        if (size)
            return size;
    }
    return 0;
}

CT_UNSANITIZED uint64_t ct_object_fingerprint(const struct ct_object *object, bool *certain)
{
    uint64_t place = ct_mix2(object->map->l_addr, object->unwind_index);
    *certain = true;
    if (ct_is_main_program(object->map))
        return place;
    const uint8_t *build_id;
    size_t size = ct_object_build_id(object, &build_id);
    if (size)
        return ct_hash(build_id, size, place);
    *certain = ct_is_permanent(object->map);
    return ct_hash(object->map->l_name, strlen(object->map->l_name), place + object->range.size);
}

/* glibc's version string is the one address that is certain to lie inside libc. */
const struct link_map *ct_objects_libc(void)
{
    struct ct_object libc;
    return ct_object_at((uintptr_t)gnu_get_libc_version(), &libc) ? libc.map : NULL;
}

CT_UNSANITIZED const struct link_map *ct_objects_first(void)
{
    const struct link_map *map = ct_objects_libc();
    while (map && map->l_prev)
        map = map->l_prev;
    return map;
}

CT_UNSANITIZED const struct link_map *ct_objects_next(const struct link_map *map)
{
    for (int skipped = 0; skipped < HALF_LOADED_LIMIT; skipped++) {
        map = map->l_next;
        if (!map || !ct_readable((uintptr_t)map) || !ct_readable((uintptr_t)&map->l_prev))
            break;
        struct ct_object object;
        if (ct_object_at((uintptr_t)map->l_ld, &object) && object.map == map)
            return map;
    }
    return NULL;
}

CT_UNSANITIZED static bool is_first_of_its_name(const struct link_map *map, const char *needed)
{
    if (strcmp(ct_base_name(map->l_name), ct_base_name(needed)) != 0)
        return false;
    for (const struct link_map *earlier = map->l_prev; earlier; earlier = earlier->l_prev)
        if (ct_dynamic_answers_to(earlier, needed))
            return false;
    return true;
}

/* libc came with the program. Replaying the loader's breadth-first order finds the rest. */
CT_UNSANITIZED static const struct link_map *find_last_permanent(void)
{
    const struct link_map *last = ct_objects_libc();
    const struct link_map *candidate = last ? ct_objects_next(last) : NULL;
    for (const struct link_map *map = ct_objects_first(); map && candidate; map = map->l_next) {
        struct ct_needed needed = ct_dynamic_needed(map);
        for (const char *name; candidate && (name = ct_needed_next(&needed));) {
            if (is_first_of_its_name(candidate, name)) {
                last = candidate;
                candidate = ct_objects_next(last);
            }
        }
        if (map == last)
            break;
    }
    return last;
}

const struct link_map *ct_objects_last_permanent(void)
{
    const struct link_map *last = CT_LOAD(last_permanent);
    if (!last) {
        last = find_last_permanent();
        CT_STORE(last_permanent, last);
    }
    return last;
}

CT_UNSANITIZED bool ct_is_permanent(const struct link_map *map)
{
    for (const struct link_map *each = ct_objects_last_permanent(); each; each = each->l_prev)
        if (each == map)
            return true;
    return false;
}
