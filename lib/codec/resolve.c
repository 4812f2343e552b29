#include "codec/resolve.h"

#include <dlfcn.h>

#include "base/cache.h"
#include "base/os.h"
#include "base/warning.h"
#include "loader/identify.h"
#include "loader/lookup.h"
#include "process/start.h"

enum { BINDING_SLOTS = 2048, UNBOUND = 1 };

CT_TABLE static struct ct_cache_slot bindings[BINDING_SLOTS];

/* An address in the copy of each codec that this thread last reached. */
static CT_THREAD_LOCAL uintptr_t last_reached[CT_CODEC_ROWS];

static uintptr_t search_global(struct ct_symbol *symbol)
{
    if (!atomic_load(&symbol->searched)) {
        const struct link_map *map;
        uintptr_t found = ct_lookup_after_us(symbol->name, &map);
        const struct ct_library *library = symbol->library;
        bool is_foreign =
            found && library->has_common_names && !ct_is_codec_library(map, library->codec);
        CT_STORE(*(is_foreign ? &symbol->foreign : &symbol->global), found);
        atomic_store(&symbol->searched, true);
    }
    return CT_LOAD(symbol->global) | CT_LOAD(symbol->foreign);
}

/* From here on the entry jumps straight to the function whenever we are off. */
static void allow_bypass(struct ct_symbol *symbol)
{
    /* `bypass` is no atomic, so one thread writes it, and the others wait for no one. */
    if (!atomic_exchange(&symbol->has_bypass, true))
        symbol->bypass = CT_LOAD(symbol->global);
    else if (atomic_load(&symbol->enabled) == &ct_always_on)
        return;
    atomic_store(&symbol->enabled, atomic_load(&ct_enabled));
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

    /* The caller's contexts come from the copy that its unwrapped imports are bound to. */
    found = is_hook ? 0 : ct_lookup_by_imports(object.map, symbol->library->prefix, symbol->name);
    if (!found)
        found = ct_lookup_in_scope(object.map, symbol->name);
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
        found = ct_lookup_in_scope(NULL, symbol->name);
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

uintptr_t ct_resolve_slow_path(struct ct_symbol *symbol, uintptr_t caller)
{
    ct_start();
    uintptr_t found = search_global(symbol);
    if (CT_LOAD(symbol->global))
        allow_bypass(symbol);
    if (found)
        return found;
    /* After a tail call the return address is ours, or that of a caller's caller. */
    if (!ct_range_holds(ct_own_code, caller))
        found = binding_of(symbol, caller, false);
    if (!found)
        found = ct_lookup_in_object_at(last_reached[ct_codec_row(symbol->library->codec)],
                                       symbol->name);
    if (!found)
        found = ct_lookup_in_scope(NULL, symbol->name);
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
    return found ? found : ct_lookup_in_object_at(sibling, symbol->name);
}

uintptr_t ct_resolve_hook(struct ct_symbol *symbol, uintptr_t caller)
{
    uintptr_t found = search_global(symbol);
    return found ? found : binding_of(symbol, caller, true);
}
