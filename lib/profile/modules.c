/* A module's key is its sizes, directory, path and build ID, each padded to a word. */
#include "profile/modules.h"

#include <string.h>

#include "base/hash.h"

struct sizes {
    uint16_t directory, path, build_id;
    uint16_t kind; /* 0 for a file; readers pass over any other */
};

static size_t key_words(struct sizes sizes)
{
    return 1 + ct_words_for(sizes.directory) + ct_words_for(sizes.path) +
           ct_words_for(sizes.build_id);
}

static uint64_t id_of(struct sizes sizes, const char *directory, const char *path,
                      const uint8_t *build_id)
{
    uint64_t hash = ct_hash(path, sizes.path, ct_hash(directory, sizes.directory, sizes.kind));
    return ct_hash(build_id, sizes.build_id, hash) | 1;
}

static struct sizes sizes_of(const struct ct_module_name *name)
{
    return (struct sizes){ .directory = (uint16_t)strlen(name->directory),
                           .path = (uint16_t)strlen(name->path),
                           .build_id = (uint16_t)name->build_id_size };
}

uint64_t ct_module_id(const struct ct_module_name *name)
{
    bool fits = strlen(name->directory) + strlen(name->path) < PATH_MAX &&
                name->build_id_size <= CT_BUILD_ID_LIMIT;
    return fits ? id_of(sizes_of(name), name->directory, name->path, name->build_id) : 0;
}

static unsigned module_in(size_t slot)
{
    return slot == CT_NO_SLOT ? CT_NO_MODULE : (unsigned)slot;
}

unsigned ct_modules_find(const struct ct_profile *profile, uint64_t id)
{
    return module_in(ct_slots_find(&profile->modules, id));
}

static struct ct_module_slot *slot_at(const struct ct_profile *profile, size_t module)
{
    return (struct ct_module_slot *)ct_slot_at(&profile->modules, module);
}

unsigned ct_modules_add(struct ct_profile *profile, const struct ct_module_name *name)
{
    uint64_t id = ct_module_id(name);
    unsigned module = id ? ct_modules_find(profile, id) : CT_NO_MODULE;
    if (!id || module != CT_NO_MODULE)
        return module;
    struct sizes sizes = sizes_of(name);
    struct ct_slot_claim claim = ct_slots_claim(
        &profile->modules,
        key_words(sizes) > CT_MODULE_KEY_WORDS ? CT_LARGE_SLOT : CT_ORDINARY_SLOT, id);
    if (claim.number == CT_NO_SLOT)
        return CT_NO_MODULE;
    ct_word *words = ct_words_store(slot_at(profile, claim.number)->key, &sizes, sizeof sizes);
    words = ct_words_store(words, name->directory, sizes.directory);
    words = ct_words_store(words, name->path, sizes.path);
    ct_words_store(words, name->build_id, sizes.build_id);
    return module_in(ct_slots_publish(&profile->modules, claim, id));
}

void ct_modules_keep(struct ct_profile *profile, const uint64_t *frames, size_t depth,
                     uint64_t cost)
{
    for (size_t i = 0; i < depth; i++)
        if (ct_frame_module(frames[i]) < ct_slots_capacity(&profile->modules))
            ct_slot_raise_to_cost(&profile->modules, ct_frame_module(frames[i]), cost);
}

bool ct_modules_read(const struct ct_profile *profile, unsigned module, struct ct_module_copy *copy)
{
    if (!(copy->id = ct_slot_id(&profile->modules, module)))
        return false;
    struct sizes sizes;
    const ct_word *words = ct_words_load(&sizes, slot_at(profile, module)->key, sizeof sizes);
    if (sizes.kind || sizes.directory + sizes.path >= PATH_MAX ||
        sizes.build_id > CT_BUILD_ID_LIMIT ||
        (ct_slot_class(&profile->modules, module) == CT_ORDINARY_SLOT &&
         key_words(sizes) > CT_MODULE_KEY_WORDS))
        return false;

    char *path = copy->path + sizes.directory;
    words = ct_words_load(copy->path, words, sizes.directory);
    words = ct_words_load(path, words, sizes.path);
    path[sizes.path] = '\0';
    ct_words_load(copy->build_id, words, sizes.build_id);
    copy->build_id_size = sizes.build_id;
    return id_of(sizes, copy->path, path, copy->build_id) == copy->id;
}
