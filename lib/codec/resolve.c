#include "codec/resolve.h"

#include <dlfcn.h>

#include "base/cache.h"
#include "base/os.h"
#include "base/warning.h"
#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/identify.h"
#include "loader/lookup.h"
#include "process/start.h"

enum { BINDING_SLOTS = 32768, UNBOUND = 1 };

/* Kept in the top bit of an address. */
#define FOREIGN (UINT64_C(1) << 63)

CT_TABLE static struct ct_cache_slot bindings[BINDING_SLOTS];

static struct {
    _Atomic uintptr_t global; /* as in struct ct_symbol, and maybe FOREIGN */
    atomic_bool searched;
    atomic_bool has_version, has_rival;
} functions[CT_FUNCTION_COUNT];

/* How many plugins have announced themselves. No other file can be at a caller until it changes. */
static ct_word plugins_loaded;

/* For each library, an address in the plugin that RTLD_GLOBAL has given to all later ones. */
static struct {
    atomic_bool is_in_a_plugin;
    _Atomic uintptr_t shared_copy;
} libraries[CT_LIBRARY_COUNT];

static struct {
    ct_word rival_met_at; /* plugins_loaded then */
    ct_word times_alone;  /* such a copy is reached without our knowing */
} codecs[CT_CODEC_ROWS];

/* Where each thread last reached each codec. A tail call hides its caller, and goes there too. */
static CT_THREAD_LOCAL char thread_mark;
CT_TABLE static struct ct_cache_slot last_reached[BINDING_SLOTS / 8];

/* A preload that only wraps the codec has its parameters, and passes calls on to it. */
static bool is_foreign(enum ct_function function, uintptr_t address)
{
    const struct ct_library *library = ct_library_of(function);
    struct ct_object object;
    if (!library->has_common_names || !ct_object_at(address, &object) ||
        ct_is_codec_library(object.map, library->codec))
        return false;
    const struct link_map *map = object.map;
    if (ct_is_preload(map))
        while (ct_lookup_after(map, ct_functions[function].name, NULL, &map))
            if (ct_is_codec_library(map, library->codec))
                return false;
    return true;
}

static uintptr_t marked(enum ct_function function, uintptr_t address)
{
    return is_foreign(function, address) ? address | FOREIGN : address;
}

bool ct_is_rival(const struct link_map *map, enum ct_function function)
{
    /* A definition without a version answers every reference. */
    const char *name = ct_functions[function].name;
    if (!atomic_load(&functions[function].has_version) ||
        !ct_dynamic_defines_other(map, name, CT_LOAD(functions[function].global) & ~FOREIGN) ||
        ct_is_our_definition(map, name))
        return false;
    atomic_store(&functions[function].has_rival, true);
    return true;
}

static void look_for_rivals(void *context)
{
    for (const struct link_map *map = ct_objects_first(); map; map = ct_objects_next(map))
        ct_is_rival(map, *(const enum ct_function *)context);
}

static uintptr_t search_global(enum ct_function function)
{
    if (!atomic_load(&functions[function].searched)) {
        const char *name = ct_functions[function].name;
        const struct link_map *map;
        uintptr_t found = ct_lookup_after_us(name, &map);
        CT_STORE(functions[function].global, marked(function, found));
        if (found && ct_dynamic_version(map, name)) {
            atomic_store(&functions[function].has_version, true);
            ct_with_objects_held(look_for_rivals, &function);
            if (!ct_is_told_of_plugins())
                atomic_store(&functions[function].has_rival, true);
        }
        atomic_store(&functions[function].searched, true);
    }
    return CT_LOAD(functions[function].global);
}

static uint64_t fingerprint_at(uintptr_t address)
{
    struct ct_object object;
    bool certain;
    return ct_object_at(address & ~FOREIGN, &object) ? ct_object_fingerprint(&object, &certain) : 0;
}

/* One of its functions that we do not export. */
static const char *mark_of(size_t library)
{
    for (enum ct_function function = ct_library_starts[library];
         function < ct_library_starts[library + 1]; function++)
        if (ct_functions[function].role == CT_VERSION || ct_functions[function].role == CT_PUBLIC)
            return ct_functions[function].name;
    return NULL;
}

/* Only dlsym knows which plugins are global. Here it is safe: dlopen is about to reset dlerror. */
void ct_resolve_notice_plugin(const struct link_map *map)
{
    struct ct_host_state host_state = ct_host_state_save();
    atomic_fetch_add(&plugins_loaded, 1);
    for (size_t library = 0; library < CT_LIBRARY_COUNT; library++) {
        const char *mark = mark_of(library);
        if (mark && CT_LOAD(libraries[library].is_in_a_plugin)) {
            CT_STORE(libraries[library].shared_copy, (uintptr_t)dlsym(RTLD_NEXT, mark));
            dlerror();
        } else if (mark && ct_definition(map, mark, NULL)) {
            CT_STORE(libraries[library].is_in_a_plugin, true);
        }
    }
    ct_host_state_restore(host_state);
}

struct shared_search {
    const struct link_map *caller;
    enum ct_function function;
    const char *version;
    uintptr_t found;
};

static void search_shared_copy(void *context)
{
    struct shared_search *search = context;
    size_t library = (size_t)(ct_library_of(search->function) - ct_libraries);
    struct ct_object holder;
    /* A thin layer that has no mark of its own is in the file of the library before it. */
    if (!ct_object_at(CT_LOAD(libraries[library - (library && !mark_of(library))].shared_copy),
                      &holder))
        return;
    for (const struct link_map *map = search->caller->l_prev; map; map = map->l_prev)
        if (map == holder.map)
            search->found =
                ct_definition(map, ct_functions[search->function].name, search->version);
}

/* As the loader binds it: among the objects that all can see, then in its own scope. */
static uintptr_t bind_function(const struct link_map *caller, enum ct_function function)
{
    const char *name = ct_functions[function].name, *version = ct_dynamic_version(caller, name);
    const struct link_map *own = ct_own_object().map, *holder;
    uintptr_t found = ct_lookup_after(own, name, version, &holder);
    /* The caller's contexts come from the copy that its unwrapped imports are bound to. */
    if (!found)
        found = ct_lookup_by_imports(caller, ct_library_of(function)->prefix, name);
    struct shared_search search = { caller, function, version, found };
    if (!found)
        ct_with_objects_held(search_shared_copy, &search);
    return marked(function,
                  search.found ? search.found : ct_lookup_in_scope(caller, name, version));
}

/*
 * What the caller is bound to, or 0: a hook if one is named, and otherwise the function. An answer
 * is kept for as long as both files stay in place.
 */
static uintptr_t binding_of(uintptr_t caller, enum ct_function function, const char *hook)
{
    struct ct_object object;
    bool certain;
    if (!ct_object_at(caller, &object))
        return 0;
    uint64_t key =
        ct_mix2(ct_object_fingerprint(&object, &certain), hook ? (uintptr_t)hook : function);
    uintptr_t found = ct_cache_get(bindings, BINDING_SLOTS, key);
    if (found == UNBOUND)
        return 0;
    if (found &&
        ct_cache_get(bindings, BINDING_SLOTS, ct_mix2(key, fingerprint_at(found))) == found)
        return found;

    found = hook ? ct_lookup_in_scope(object.map, hook, NULL) : bind_function(object.map, function);
    ct_cache_put(bindings, BINDING_SLOTS, key, found ? found : UNBOUND);
    if (found)
        ct_cache_put(bindings, BINDING_SLOTS, ct_mix2(key, fingerprint_at(found)), found);
    return found;
}

/* Our name made a host's dlsym succeed, or its link did without the codec. */
static uintptr_t load_codec(enum ct_function function)
{
    static ct_word missing; /* a bit for each codec */
    const struct ct_library *library = ct_library_of(function);
    const char *name = ct_functions[function].name;
    uint64_t bit = ct_codec_bit(library->codec);
    uintptr_t found = 0;
    if (CT_LOAD(missing) & bit)
        return 0;
    struct ct_host_state host_state = ct_host_state_save();
    /* Found by name, because a static link warns at any mention of dlopen. */
    __typeof__(dlopen) *open_library = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library && open_library(library->soname, RTLD_NOW | RTLD_LOCAL))
        found = ct_lookup_in_scope(NULL, name, NULL);
    else
        dlerror();
    struct ct_profile *profile = found ? NULL : ct_start();
    if (!found && !(atomic_fetch_or(&missing, bit) & bit)) {
        CT_WARN(name, " was called, but no ", library->soname,
                " with it can be loaded. Such calls fail.");
        if (profile)
            ct_profile_note(profile, library->codec, CT_NOTE_CODEC_MISSING);
    }
    ct_host_state_restore(host_state);
    return found;
}

/*
 * A caller keeps its copy loaded, unless that is a global plugin's: the loader has bound the caller
 * to us, and does not know that it needs that.
 */
static bool do_bindings_last(enum ct_codec codec)
{
    for (size_t library = 0; library < CT_LIBRARY_COUNT; library++)
        if (ct_libraries[library].codec == codec && CT_LOAD(libraries[library].shared_copy))
            return false;
    return ct_is_told_of_plugins();
}

/* In front of binding_of, at a fraction of its cost. */
static uintptr_t binding_at(uintptr_t caller, enum ct_function function)
{
    uint64_t key = ct_mix(caller ^ (uint64_t)function << 48 ^ ct_mix(atomic_load(&plugins_loaded)));
    uintptr_t found = ct_cache_get(bindings, BINDING_SLOTS, key);
    if (CT_LIKELY(found))
        return found;
    found = binding_of(caller, function, NULL);
    if (found && do_bindings_last(ct_library_of(function)->codec))
        ct_cache_put(bindings, BINDING_SLOTS, key, found);
    return found;
}

struct census {
    enum ct_codec codec;
    bool has_rival;
};

static void look_for_twice_defined(void *context)
{
    struct census *census = context;
    uint8_t is_defined[CT_FUNCTION_COUNT / CHAR_BIT + 1] = { 0 };
    for (const struct link_map *map = ct_objects_first(); map; map = ct_objects_next(map)) {
        for (size_t library = 0; library < CT_LIBRARY_COUNT; library++) {
            for (enum ct_function function = ct_library_starts[library];
                 ct_libraries[library].codec == census->codec &&
                 function < ct_library_starts[library + 1];
                 function++) {
                uint8_t bit = (uint8_t)(1 << function % CHAR_BIT);
                if (ct_is_wrapped(function) &&
                    ct_definition(map, ct_functions[function].name, NULL)) {
                    census->has_rival |= (is_defined[function / CHAR_BIT] & bit) != 0;
                    is_defined[function / CHAR_BIT] |= bit;
                }
            }
        }
    }
}

/* A file that is met for the first time may have come unannounced, so all are looked at again. */
static void tell_if_only_copy(struct ct_binding *binding, enum ct_codec codec)
{
    uint64_t now = atomic_load(&plugins_loaded);
    __typeof__(*codecs) *state = &codecs[ct_codec_row(codec)];
    if (atomic_load(&state->rival_met_at) == now || !do_bindings_last(codec))
        return;
    uint64_t key = ct_mix2(fingerprint_at(binding->function), now * CT_CODEC_LIMIT + codec);
    struct census census = { codec, false };
    if (!ct_cache_get(bindings, BINDING_SLOTS, key)) {
        ct_with_objects_held(look_for_twice_defined, &census);
        if (census.has_rival) {
            atomic_store(&state->rival_met_at, now);
        } else {
            atomic_fetch_add(&state->times_alone, 1);
            ct_cache_put(bindings, BINDING_SLOTS, key, true);
        }
    }
    binding->met_rival = census.has_rival;
    binding->is_only_copy = !census.has_rival;
}

static struct ct_binding resolve_for_caller(enum ct_function function, uintptr_t caller,
                                            uintptr_t global)
{
    const char *name = ct_functions[function].name;
    enum ct_codec codec = ct_library_of(function)->codec;
    uint64_t key =
        ct_mix2((uintptr_t)&thread_mark,
                CT_LOAD(codecs[ct_codec_row(codec)].times_alone) * CT_CODEC_LIMIT + codec);
    uintptr_t last = ct_cache_get(last_reached, CT_COUNT(last_reached), key);
    /* After a tail call the return address is ours, or that of a caller's caller. */
    bool is_inside_call = ct_range_holds(ct_own_code, caller);
    uintptr_t found = is_inside_call ? 0 : binding_at(caller, function);
    bool is_kept_loaded = found || is_inside_call;
    if (!found)
        found = marked(function, ct_lookup_in_object_at(last & ~FOREIGN, name));
    if (!found)
        found = global ? global : marked(function, ct_lookup_in_scope(NULL, name, NULL));
    if (!found)
        found = load_codec(function);
    if (found && found != last)
        ct_cache_put(last_reached, CT_COUNT(last_reached), key, found);
    struct ct_binding binding = { found & ~FOREIGN, found & FOREIGN };
    if (is_kept_loaded && found && !global && !binding.is_foreign)
        tell_if_only_copy(&binding, codec);
    return binding;
}

struct ct_binding ct_resolve(enum ct_function function, uintptr_t caller)
{
    uintptr_t found = search_global(function);
    return found && !atomic_load(&functions[function].has_rival)
               ? (struct ct_binding){ found & ~FOREIGN, found & FOREIGN, .is_for_all = true }
               : resolve_for_caller(function, caller, found);
}

CT_HOT uintptr_t ct_resolve_beside(enum ct_function function, uintptr_t sibling)
{
    uintptr_t global = search_global(function) & ~FOREIGN;
    if (global && !CT_LOAD(functions[function].has_rival))
        return global;
    uintptr_t found = ct_lookup_in_object_at(sibling, ct_functions[function].name);
    return found ? found : global;
}

uintptr_t ct_resolve_hook(struct ct_symbol *symbol, uintptr_t caller)
{
    if (!atomic_load(&symbol->searched)) {
        const struct link_map *map;
        CT_STORE(symbol->global, ct_lookup_after_us(symbol->name, &map));
        atomic_store(&symbol->searched, true);
    }
    uintptr_t found = CT_LOAD(symbol->global);
    return found ? found : binding_of(caller, CT_FUNCTION_COUNT, symbol->name);
}
