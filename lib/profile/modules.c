/*
 * A slot holds 32 bits of a module's hash and the place of its record. The record is a word of
 * sizes, then the directory, the path and the build ID, each padded to a word.
 */
#include "profile/modules.h"

#include <string.h>

#include "base/hash.h"

enum { PROBE_LIMIT = 128 };

struct sizes {
    uint16_t directory, path, build_id, reserved;
};

static size_t record_words(struct sizes sizes)
{
    return 1 + ct_words_for(sizes.directory) + ct_words_for(sizes.path) +
           ct_words_for(sizes.build_id);
}

static uint64_t tag_of(struct sizes sizes, const char *directory, const char *path,
                       const uint8_t *build_id)
{
    uint64_t hash = ct_hash(path, sizes.path, ct_hash(directory, sizes.directory, 0));
    return ct_hash(build_id, sizes.build_id, hash) >> 32 | 1;
}

static uint64_t create_entry(struct ct_profile *profile, const struct ct_module_name *name,
                             struct sizes sizes, uint64_t tag)
{
    uint64_t first = CT_ADD(profile->header->module_words_used, record_words(sizes));
    if (first > profile->module_word_count ||
        record_words(sizes) > profile->module_word_count - first)
        return 0;
    ct_word *words = &profile->module_words[first];
    ct_words_store(words++, &sizes, sizeof sizes);
    ct_words_store(words, name->directory, sizes.directory);
    words += ct_words_for(sizes.directory);
    ct_words_store(words, name->path, sizes.path);
    words += ct_words_for(sizes.path);
    ct_words_store(words, name->build_id, sizes.build_id);
    return tag << 32 | first;
}

unsigned ct_modules_add(struct ct_profile *profile, const struct ct_module_name *name)
{
    size_t directory_size = strlen(name->directory), path_size = strlen(name->path);
    if (directory_size + path_size >= PATH_MAX || name->build_id_size > CT_BUILD_ID_LIMIT)
        return CT_NO_MODULE;
    struct sizes sizes = { .directory = (uint16_t)directory_size,
                           .path = (uint16_t)path_size,
                           .build_id = (uint16_t)name->build_id_size };
    uint64_t tag = tag_of(sizes, name->directory, name->path, name->build_id);
    uint64_t created = 0;
    for (size_t probe = 0; probe < PROBE_LIMIT; probe++) {
        size_t module = (tag / 2 + probe) & (profile->module_count - 1);
        uint64_t entry = atomic_load_explicit(&profile->modules[module], memory_order_acquire);
        if (!entry) {
            if (!created && !(created = create_entry(profile, name, sizes, tag)))
                break;
            if (atomic_compare_exchange_strong(&profile->modules[module], &entry, created))
                entry = created;
        }
        if (entry >> 32 == tag)
            return (unsigned)module;
    }
    return CT_NO_MODULE;
}

bool ct_modules_read(const struct ct_profile *profile, unsigned module, struct ct_module_copy *copy)
{
    if (module >= profile->module_count)
        return false;
    uint64_t entry = atomic_load_explicit(&profile->modules[module], memory_order_acquire);
    size_t first = (uint32_t)entry;
    if (!entry || first >= profile->module_word_count)
        return false;
    const ct_word *words = &profile->module_words[first];
    struct sizes sizes;
    ct_words_load(&sizes, words++, sizeof sizes);
    if (first + record_words(sizes) > profile->module_word_count ||
        sizes.directory + sizes.path >= PATH_MAX || sizes.build_id > CT_BUILD_ID_LIMIT)
        return false;

    char *path = copy->path + sizes.directory;
    ct_words_load(copy->path, words, sizes.directory);
    words += ct_words_for(sizes.directory);
    ct_words_load(path, words, sizes.path);
    path[sizes.path] = '\0';
    words += ct_words_for(sizes.path);
    ct_words_load(copy->build_id, words, sizes.build_id);
    copy->build_id_size = sizes.build_id;
    return tag_of(sizes, copy->path, path, copy->build_id) == entry >> 32;
}
