#include "codec/late_imports.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "config/attach_request.h"
#include "loader/dynamic.h"
#include "loader/glibc.h"
#include "loader/patching/loaded_file.h"

/* The definition that calls get, among the objects that came with the program. Or 0. */
static uintptr_t first_definition(const char *name)
{
    uintptr_t found = 0;
    for (const struct link_map *map = ct_objects_last_permanent(); map; map = map->l_prev) {
        uintptr_t address = ct_dynamic_lookup(map, name);
        found = address ? address : found;
    }
    return found;
}

/* Our functions go on to glibc's own, so they must not come before anybody else's. */
static bool is_glibcs(const char *name)
{
    return first_definition(name) == ct_glibc_function("libpthread.so.0", name);
}

bool ct_late_imports_show_filters(void)
{
    return is_glibcs("prctl") && is_glibcs("syscall");
}

struct search {
    const struct link_map *map;
    struct ct_range file;
    bool has_copy;
    struct ct_arena *arena;
    struct ct_list *patches;
};

static bool is_wanted(const struct search *search, const char *name)
{
    if (strncmp(name, "ZSTD_trace_", strlen("ZSTD_trace_")) == 0)
        return !first_definition(name);
    return (strcmp(name, "prctl") == 0 || strcmp(name, "syscall") == 0 ||
            (search->has_copy && strcmp(name, "pthread_create") == 0)) &&
           is_glibcs(name);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other visitors write to the slot */
static bool add_slot(const char *name, uintptr_t *slot, void *context)
{
    struct search *search = context;
    if (!is_wanted(search, name) || ct_dynamic_lookup(search->map, name))
        return false;
    uintptr_t ours = ct_dynamic_lookup(ct_own_object().map, name), held = *slot;
    /* A slot that is not bound yet points back into its own file. */
    bool is_free = held == first_definition(name) || ct_range_holds(search->file, held);
    struct ct_patch *patch = ours && is_free ? ct_arena_take(search->arena, sizeof *patch) : NULL;
    if (patch) {
        *patch = (struct ct_patch){ .address = (uintptr_t)slot, .size = sizeof ours };
        memcpy(patch->bytes, &ours, sizeof ours);
        memcpy(patch->original, &held, sizeof held);
        ct_list_push(search->arena, search->patches, patch);
    }
    return false;
}

void ct_list_late_imports(const struct ct_object *object, bool has_copy, struct ct_arena *arena,
                          struct ct_list *patches)
{
    struct ct_image image = ct_loaded_image(object);
    struct search search = { object->map, ct_loaded_range(&image, 0), has_copy, arena, patches };
    /* zstd tests one slot and calls through another, so the PLT's must come first, as they do. */
    ct_dynamic_imports(object->map, "", add_slot, &search);
}

/* The pages that the loader has made read-only, once it had filled them in. */
static struct ct_range protected_pages(const struct ct_image *image, uintptr_t page_size)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uintptr_t start = image->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO)
            return (struct ct_range){ start & -page_size,
                                      (end & -page_size) - (start & -page_size) };
    }
    return (struct ct_range){ 0 };
}

bool ct_bind_late_imports(const struct ct_object *plugin, bool has_copy)
{
    struct ct_image image = ct_loaded_image(plugin);
    struct ct_range pages = protected_pages(&image, getauxval(AT_PAGESZ));
    struct ct_arena arena = { 0 };
    struct ct_list patches = { 0 };
    ct_list_late_imports(plugin, has_copy, &arena, &patches);
    bool unprotects = patches.count && pages.size;
    bool is_bound = !arena.exhausted &&
                    (!unprotects || CT_SYSCALL(SYS_mprotect, (long)pages.start, (long)pages.size,
                                               PROT_READ | PROT_WRITE) == 0);
    for (size_t i = 0; is_bound && i < patches.count; i++) {
        const struct ct_patch *patch = patches.items[i];
        memcpy((void *)patch->address, patch->bytes, patch->size);
    }
    if (unprotects)
        CT_SYSCALL(SYS_mprotect, (long)pages.start, (long)pages.size, PROT_READ);
    ct_arena_free(&arena);
    return is_bound;
}
