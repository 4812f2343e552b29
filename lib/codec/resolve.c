#include "codec/resolve.h"

#include <dlfcn.h>

#include "base/cache.h"
#include "base/os.h"
#include "base/warning.h"
#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/identify.h"

enum { BINDING_SLOTS = 2048, SCOPE_LIMIT = 48, UNBOUND = 1 };

CT_TABLE static struct ct_cache_slot bindings[BINDING_SLOTS];

/* An address in the copy of each codec that this thread last reached. */
static CT_THREAD_LOCAL uintptr_t last_reached[CT_CODEC_ROWS];

/* The object's own definition, unless that is a wrapper or a hook of ours. */
static uintptr_t definition(const struct link_map *map, const char *name)
{
    uintptr_t address = ct_dynamic_lookup(map, name);
    return address && ct_is_our_definition(map, name) ? 0 : address;
}

static uintptr_t definition_at(uintptr_t address, const char *name)
{
    struct ct_object object;
    return ct_object_at(address, &object) ? definition(object.map, name) : 0;
}

/* As RTLD_NEXT would, among the objects that were loaded with the program. */
static uintptr_t search_global(struct ct_symbol *symbol)
{
    if (!atomic_load(&symbol->searched)) {
        const struct link_map *own = ct_own_object().map, *last = ct_objects_last_permanent();
        const struct link_map *map = own;
        uintptr_t found = 0;
        if (own && ct_is_permanent(own))
            while (map != last && !found)
                found = definition(map = map->l_next, symbol->name);
        const struct ct_library *library = symbol->library;
        bool is_foreign =
            found && library->has_common_names && !ct_is_codec_library(map, library->codec);
        CT_STORE(*(is_foreign ? &symbol->foreign : &symbol->global), found);
        atomic_store(&symbol->searched, true);
    }
    return CT_LOAD(symbol->global) | CT_LOAD(symbol->foreign);
}

/* From here on the wrapper jumps straight to the function whenever we are off. */
static void connect_gate(struct ct_symbol *symbol)
{
    /* Only the first thread writes the plain word, and the others leave the gate to it. */
    if (!atomic_exchange(&symbol->has_bypass, true))
        symbol->bypass = CT_LOAD(symbol->global);
    else if (atomic_load(&symbol->gate) == &ct_always_on)
        return;
    atomic_store(&symbol->gate, atomic_load(&ct_enabled));
}

struct search {
    const struct link_map *from;
    const char *name;
    uintptr_t found;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): other visitors write to the slot */
CT_UNSANITIZED static bool follow_import(const char *name, uintptr_t *slot, void *context)
{
    (void)name;
    struct search *search = context;
    struct ct_object target;
    /* A slot that is not bound yet points back into the caller. */
    if (ct_object_at(*slot, &target) && target.map != search->from)
        search->found = definition(target.map, search->name);
    return search->found;
}

/* The caller's contexts come from the copy that its unwrapped imports are bound to. */
static uintptr_t search_imports(const struct link_map *caller, const struct ct_symbol *symbol)
{
    struct search search = { caller, symbol->name, 0 };
    ct_dynamic_imports(caller, symbol->library->prefix, follow_import, &search);
    return search.found;
}

static bool needs(const struct link_map *map, const struct link_map *library)
{
    struct ct_needed needed = ct_dynamic_needed(map);
    for (const char *name; (name = ct_needed_next(&needed));)
        if (ct_dynamic_answers_to(library, name))
            return true;
    return false;
}

/* The object that was named to dlopen and brought this one along. */
static const struct link_map *root_of(const struct link_map *library)
{
    const struct link_map *map = ct_objects_last_permanent();
    while ((map = ct_objects_next(map)) && map != library) {
        if (needs(map, library)) {
            library = map;
            map = ct_objects_last_permanent();
        }
    }
    return library;
}

/* As the loader would for a plugin: its root first, then what that needs, breadth first. */
static uintptr_t search_scope(const struct link_map *member, const char *name)
{
    const struct link_map *scope[SCOPE_LIMIT] = { root_of(member) };
    for (size_t next = 0, count = 1; next < count; next++) {
        uintptr_t found = definition(scope[next], name);
        if (found)
            return found;
        const struct link_map *map = ct_objects_last_permanent();
        while (count < SCOPE_LIMIT && (map = ct_objects_next(map))) {
            size_t seen = 0;
            while (seen < count && scope[seen] != map)
                seen++;
            if (seen == count && needs(scope[next], map))
                scope[count++] = map;
        }
    }
    return 0;
}

static void run_search(void *context)
{
    struct search *search = context;
    if (search->from)
        search->found = search_scope(search->from, search->name);
    else
        for (const struct link_map *map = ct_objects_first(); map && !search->found;
             map = ct_objects_next(map))
            search->found = definition(map, search->name);
}

/* In an object's scope, or everywhere if that is NULL. Other threads may be unloading plugins. */
static uintptr_t search_loaded(const struct link_map *from, const char *name)
{
    struct search search = { from, name, 0 };
    if (!from || !ct_is_permanent(from))
        ct_with_objects_held(run_search, &search);
    return search.found;
}

static uint64_t fingerprint_at(uintptr_t address)
{
    struct ct_object object;
    bool certain;
    return ct_object_at(address, &object) ? ct_object_fingerprint(&object, &certain) : 0;
}

/* What the caller is bound to, or 0. An answer is kept for as long as both files stay in place. */
static uintptr_t binding_of(const struct ct_symbol *symbol, uintptr_t caller, bool is_hook)
{
    struct ct_object object;
    bool certain;
    if (!ct_object_at(caller, &object))
        return 0;
    uint64_t key = ct_mix2(ct_object_fingerprint(&object, &certain), (uintptr_t)symbol);
    uintptr_t found = ct_cache_get(bindings, BINDING_SLOTS, key);
    if (found == UNBOUND)
        return 0;
    if (found &&
        ct_cache_get(bindings, BINDING_SLOTS, ct_mix2(key, fingerprint_at(found))) == found)
        return found;

    found = is_hook ? 0 : search_imports(object.map, symbol);
    if (!found)
        found = search_loaded(object.map, symbol->name);
    ct_cache_put(bindings, BINDING_SLOTS, key, found ? found : UNBOUND);
    if (found)
        ct_cache_put(bindings, BINDING_SLOTS, ct_mix2(key, fingerprint_at(found)), found);
    return found;
}

/* Our wrapper made a host's dlsym succeed, or its link did without the codec. */
static uintptr_t load_codec(const struct ct_symbol *symbol)
{
    static ct_word missing; /* a bit for each codec */
    const struct ct_library *library = symbol->library;
    uint64_t bit = ct_codec_bit(library->codec);
    uintptr_t found = 0;
    if (CT_LOAD(missing) & bit)
        return 0;
    struct ct_host_state host_state = ct_host_state_save();
    /* Found by name, because a static link warns at any mention of dlopen. */
    __typeof__(dlopen) *open_library = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library && open_library(library->soname, RTLD_NOW | RTLD_LOCAL))
        found = search_loaded(NULL, symbol->name);
    else
        dlerror();
    struct ct_profile *profile = found ? NULL : ct_start();
    if (!found && !(atomic_fetch_or(&missing, bit) & bit)) {
        CT_WARN(symbol->name, " was called, but no ", library->soname,
                " with it can be loaded. Such calls fail.");
        if (profile)
            ct_profile_note(profile, library->codec, CT_NOTE_CODEC_MISSING);
    }
    ct_host_state_restore(host_state);
    return found;
}

uintptr_t ct_resolve_afresh(struct ct_symbol *symbol, uintptr_t caller)
{
    ct_start();
    uintptr_t found = search_global(symbol);
    if (CT_LOAD(symbol->global))
        connect_gate(symbol);
    if (found)
        return found;
    /* After a tail call the return address is ours, or that of a caller's caller. */
    if (!ct_range_holds(ct_own_code, caller))
        found = binding_of(symbol, caller, false);
    if (!found)
        found = definition_at(last_reached[ct_codec_row(symbol->library->codec)], symbol->name);
    if (!found)
        found = search_loaded(NULL, symbol->name);
    if (!found)
        found = load_codec(symbol);
    last_reached[ct_codec_row(symbol->library->codec)] = found;
    return found;
}

CT_HOT uintptr_t ct_resolve_beside(struct ct_symbol *symbol, uintptr_t sibling)
{
    uintptr_t found = CT_LOAD(symbol->global);
    if (!found)
        found = search_global(symbol);
    return found ? found : definition_at(sibling, symbol->name);
}

uintptr_t ct_resolve_hook(struct ct_symbol *symbol, uintptr_t caller)
{
    uintptr_t found = search_global(symbol);
    return found ? found : binding_of(symbol, caller, true);
}
