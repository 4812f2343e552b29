/*
 * _dl_find_object came in 2.35. The older dl_iterate_phdr takes a lock, which a signal handler or a
 * forked child could wait on for ever. So this reads the loader's list without it.
 *
 * Another thread's dlclose may free a link map at any time. Each is therefore tested before it is
 * read, and believed only if its neighbour still points to it. Nothing is read of an object itself
 * unless it holds the address.
 */
#include <dlfcn.h>
#include <link.h>

#include "base/compiler.h"
#include "base/os.h"
#include "loader/object.h"
#include "loader/old_glibc/wrap.h"

CT_WRAP(_dl_find_object);

enum { HINT_SLOTS = 8192, MAP_WORDS = 128, ATTEMPTS = 64, LONGEST_LIST = 1 << 16 };
/* The bits of l_type and l_relocated. */
enum { TYPE = 3, TYPE_DLOPENED = 2, RELOCATED = 4 };

/*
 * Two private parts of a link map, whose places differ between releases: `l_map_start` with
 * `l_map_end` after it, and the flags. In bytes from its start, and 0 until they are known.
 */
static _Atomic size_t range_offset, flags_offset;
/* It and all before it came with the program, and so are never freed. */
static _Atomic(const struct link_map *) loader_map;

/* For a page, the map that held it when last seen. The low bit is set if it is never unloaded. */
CT_TABLE static _Atomic uintptr_t hints[HINT_SLOTS];

CT_UNSANITIZED static uintptr_t word_at(const struct link_map *map, size_t offset)
{
    return *(const volatile uintptr_t *)((uintptr_t)map + offset);
}

#define FIELD(map, name) word_at(map, offsetof(struct link_map, name))

/* Finds them in the loader's own map, by the values that they must have. */
CT_UNSANITIZED static bool find_offsets(void)
{
    const struct link_map *loader = _r_debug.r_map;
    while (loader && loader->l_addr != _r_debug.r_ldbase)
        loader = loader->l_next;
    if (!loader)
        return false;
    uintptr_t hash_filter = 0;
    for (const Elf64_Dyn *entry = loader->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_GNU_HASH)
            hash_filter = entry->d_un.d_ptr + 4 * sizeof(uint32_t);
    const size_t word = sizeof(uintptr_t);
    size_t flags = 0;
    for (size_t offset = sizeof *loader; offset < MAP_WORDS * word; offset += word) {
        /* l_gnu_bitmask comes before two more pointers, a count, and then the flags. */
        if (hash_filter && word_at(loader, offset) == hash_filter)
            flags = offset + 3 * word + sizeof(unsigned);
        if (flags && word_at(loader, offset) == loader->l_addr &&
            word_at(loader, offset + word) > (uintptr_t)loader->l_ld) {
            CT_STORE(loader_map, loader);
            CT_STORE(flags_offset, flags);
            atomic_store(&range_offset, offset);
            return true;
        }
    }
    return false;
}

CT_UNSANITIZED static unsigned flags_of(const struct link_map *map)
{
    return *(const volatile unsigned *)((uintptr_t)map + CT_LOAD(flags_offset));
}

static struct ct_range range_of(const struct link_map *map)
{
    uintptr_t start = word_at(map, CT_LOAD(range_offset));
    return (struct ct_range){ start,
                              word_at(map, CT_LOAD(range_offset) + sizeof(uintptr_t)) - start };
}

/*
 * The part of an object that is around `address`, or an empty range. The kernel leaves gaps between
 * the segments of the program and of the loader, and may later put a plugin in one.
 */
CT_UNSANITIZED static struct ct_range part_around(const struct link_map *map, uintptr_t address)
{
    struct ct_object object = { .map = map, .range = range_of(map) };
    if (!ct_range_holds(object.range, address))
        return (struct ct_range){ 0 };
    if (map != _r_debug.r_map && map != CT_LOAD(loader_map))
        return object.range;
    const Elf64_Phdr *header = NULL;
    uintptr_t start = 0, end = 0;
    for (size_t count = ct_object_segments(&object, &header); count > 0; header++, count--) {
        if (header->p_type != PT_LOAD)
            continue;
        uintptr_t first = map->l_addr + header->p_vaddr;
        if (!end || first / CT_PAGE > (end - 1) / CT_PAGE + 1) {
            if (address < end)
                break;
            start = first & ~(CT_PAGE - 1);
        }
        end = first + header->p_memsz;
    }
    return address >= start && address < end ? (struct ct_range){ start, end - start }
                                             : (struct ct_range){ 0 };
}

static bool is_readable(const struct link_map *map)
{
    uintptr_t first = (uintptr_t)map, last = first + CT_LOAD(range_offset) + sizeof(uintptr_t);
    return first % sizeof(uintptr_t) == 0 && ct_readable(first) &&
           (last / CT_PAGE == first / CT_PAGE || ct_readable(last));
}

/* Of a readable map that is not the first. A freed one keeps most of its contents. */
static bool is_listed(const struct link_map *map)
{
    const struct link_map *before = (const struct link_map *)FIELD(map, l_prev);
    return is_readable(before) && FIELD(before, l_next) == (uintptr_t)map;
}

static _Atomic uintptr_t *hint_for(uintptr_t address)
{
    return &hints[address / CT_PAGE % HINT_SLOTS];
}

static const struct link_map *follow_hint(uintptr_t address)
{
    uintptr_t hint = CT_LOAD(*hint_for(address));
    const struct link_map *map = (const struct link_map *)(hint & ~(uintptr_t)1);
    if (hint & 1)
        return part_around(map, address).size ? map : NULL;
    return map && is_readable(map) && ct_range_holds(range_of(map), address) && is_listed(map)
               ? map
               : NULL;
}

/* Returns false if a dlclose has pulled the list from under it. */
static bool search_list(uintptr_t address, const struct link_map **found)
{
    const struct link_map *map = _r_debug.r_map;
    bool permanent = true;
    for (int steps = 0; steps < LONGEST_LIST; steps++) {
        if (part_around(map, address).size) {
            if (!permanent && !is_listed(map))
                return false;
            CT_STORE(*hint_for(address), (uintptr_t)map | permanent);
            *found = map;
            return true;
        }
        /* Those who go through all objects ask for each one's dynamic section. */
        CT_STORE(*hint_for(FIELD(map, l_ld)), (uintptr_t)map | permanent);
        const struct link_map *next = (const struct link_map *)FIELD(map, l_next);
        if (!next)
            return permanent || is_listed(map);
        if (!is_readable(next) || FIELD(next, l_prev) != (uintptr_t)map)
            return false;
        permanent = permanent && map != CT_LOAD(loader_map);
        map = next;
    }
    return false;
}

CT_UNSANITIZED static bool describe(const struct link_map *map, uintptr_t address,
                                    struct dl_find_object *result)
{
    /* Leaves out what dlopen is still setting up, or dlclose has already unmapped. */
    struct ct_object object = { .map = map, .range = range_of(map) };
    unsigned flags = flags_of(map);
    if ((flags & TYPE) == TYPE_DLOPENED && !(flags & RELOCATED && ct_readable(object.range.start)))
        return false;
    struct ct_range range = part_around(map, address);
    *result = (struct dl_find_object){
        .dlfo_map_start = (void *)range.start,
        .dlfo_map_end = (void *)(range.start + range.size),
        .dlfo_link_map = (struct link_map *)map,
    };
    const Elf64_Phdr *headers = NULL;
    for (size_t count = ct_object_segments(&object, &headers); count > 0; headers++, count--)
        if (headers->p_type == PT_GNU_EH_FRAME)
            result->dlfo_eh_frame = (void *)(map->l_addr + headers->p_vaddr);
    return true;
}

static CT_NOINLINE int find_object(uintptr_t address, struct dl_find_object *result)
{
    if (!atomic_load(&range_offset) && !find_offsets())
        return -1;
    const struct link_map *map = follow_hint(address);
    for (int attempt = 0; !map && attempt < ATTEMPTS; attempt++)
        if (search_list(address, &map))
            break;
    return map && describe(map, address, result) ? 0 : -1;
}

CT_HOT int ct_wrap__dl_find_object(void *address, struct dl_find_object *result)
{
    return CT_LIKELY(ct_real__dl_find_object) ? ct_real__dl_find_object(address, result)
                                              : find_object((uintptr_t)address, result);
}
