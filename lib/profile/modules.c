/*
 * A module's key is its sizes, directory, path and build ID, each padded to a word. A function has
 * its name in place of the directory, and no build ID. A stamp takes the build ID's place.
 */
#include "profile/modules.h"

#include <string.h>

#include "base/hash.h"

struct sizes {
    uint16_t directory, path, build_id;
    uint16_t kind; /* 0 for a file, STAMPED_FILE, or a function's language plus one */
};

enum { STAMPED_FILE = 0x100 };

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
    bool is_stamped = name->stamp.unix_ms;
    return (struct sizes){ .directory = (uint16_t)strlen(name->directory),
                           .path = (uint16_t)strlen(name->path),
                           .build_id =
                               (uint16_t)(is_stamped ? sizeof name->stamp : name->build_id_size),
                           .kind = is_stamped ? STAMPED_FILE : 0 };
}

static const uint8_t *build_id_or_stamp(const struct ct_module_name *name)
{
    return name->stamp.unix_ms ? (const uint8_t *)&name->stamp : name->build_id;
}

uint64_t ct_module_id(const struct ct_module_name *name)
{
    bool fits = strlen(name->directory) + strlen(name->path) < PATH_MAX &&
                name->build_id_size <= CT_BUILD_ID_LIMIT;
    return fits ? id_of(sizes_of(name), name->directory, name->path, build_id_or_stamp(name)) : 0;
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

/* Goes by the sizes, so the strings need no NUL. */
static unsigned add(struct ct_profile *profile, uint64_t id, struct sizes sizes,
                    const struct ct_module_name *name)
{
    unsigned module = ct_modules_find(profile, id);
    if (module != CT_NO_MODULE)
        return module;
    struct ct_slot_claim claim = ct_slots_claim(
        &profile->modules,
        key_words(sizes) > CT_MODULE_KEY_WORDS ? CT_LARGE_SLOT : CT_ORDINARY_SLOT, id);
    if (claim.number == CT_NO_SLOT)
        return CT_NO_MODULE;
    ct_word *words = ct_words_store(slot_at(profile, claim.number)->key, &sizes, sizeof sizes);
    words = ct_words_store(words, name->directory, sizes.directory);
    words = ct_words_store(words, name->path, sizes.path);
    ct_words_store(words, build_id_or_stamp(name), sizes.build_id);
    return module_in(ct_slots_publish(&profile->modules, claim, id));
}

unsigned ct_modules_add(struct ct_profile *profile, const struct ct_module_name *name)
{
    uint64_t id = ct_module_id(name);
    return id ? add(profile, id, sizes_of(name), name) : CT_NO_MODULE;
}

/* The large slots are too few for functions. Each of the two names may need 7 bytes of padding. */
enum { NAMES_ROOM = (CT_MODULE_KEY_WORDS - 1) * 8 - 7, ELLIPSIS = 3 };

static struct ct_held_module add_function(struct ct_profile *profile,
                                          const struct ct_language_frame *frame)
{
    struct sizes sizes = { .directory = (uint16_t)frame->function_size,
                           .path = (uint16_t)frame->file_size,
                           .kind = (uint16_t)(frame->language + 1) };
    struct ct_module_name name = { .directory = frame->function,
                                   .path = frame->file,
                                   .build_id = (const uint8_t *)"" };
    uint64_t id = id_of(sizes, name.directory, name.path, name.build_id);
    return (struct ct_held_module){ id, add(profile, id, sizes, &name) };
}

/* The end of a qualified name or a path tells the most. Returns the new size. */
static size_t keep_end(char *kept, size_t room, const char *name, size_t size)
{
    const char *start = name, *end = name + size;
    size_t marker = size > room ? ELLIPSIS : 0;
    if (marker)
        for (start = end - (room - marker); start < end && (*start & 0xc0) == 0x80;)
            start++;
    memset(kept, '.', marker);
    memcpy(kept + marker, start, (size_t)(end - start));
    return marker + (size_t)(end - start);
}

static CT_NOINLINE struct ct_held_module add_shortened(struct ct_profile *profile,
                                                       struct ct_language_frame frame)
{
    char names[NAMES_ROOM];
    size_t room = NAMES_ROOM - CT_MIN(frame.file_size, NAMES_ROOM / 2);
    frame.function_size = keep_end(names, room, frame.function, frame.function_size);
    char *file = names + frame.function_size;
    frame.file_size = keep_end(file, NAMES_ROOM - frame.function_size, frame.file, frame.file_size);
    frame.function = names;
    frame.file = file;
    return add_function(profile, &frame);
}

struct ct_held_module ct_modules_add_function(struct ct_profile *profile,
                                              const struct ct_language_frame *frame)
{
    return frame->function_size + frame->file_size > NAMES_ROOM ? add_shortened(profile, *frame)
                                                                : add_function(profile, frame);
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
    bool is_stamped = sizes.kind == STAMPED_FILE && sizes.build_id == sizeof copy->stamp;
    bool is_function = sizes.kind && !is_stamped;
    if ((is_function && sizes.kind > CT_LANGUAGES) ||
        sizes.directory + sizes.path >= (is_function ? NAMES_ROOM + 1 : PATH_MAX) ||
        sizes.build_id > CT_BUILD_ID_LIMIT ||
        (ct_slot_class(&profile->modules, module) == CT_ORDINARY_SLOT &&
         key_words(sizes) > CT_MODULE_KEY_WORDS))
        return false;

    /* A function's name is kept behind its file. */
    char *directory = is_function ? copy->path + sizes.path + 1 : copy->path;
    char *path = is_function ? copy->path : copy->path + sizes.directory;
    copy->language = is_function ? ct_language_names[sizes.kind - 1] : NULL;
    copy->function = is_function ? directory : NULL;
    words = ct_words_load(directory, words, sizes.directory);
    directory[sizes.directory] = '\0';
    words = ct_words_load(path, words, sizes.path);
    path[sizes.path] = '\0';
    ct_words_load(copy->build_id, words, sizes.build_id);
    copy->build_id_size = is_stamped ? 0 : sizes.build_id;
    copy->stamp = (struct ct_file_stamp){ 0 };
    if (is_stamped)
        memcpy(&copy->stamp, copy->build_id, sizeof copy->stamp);
    return id_of(sizes, directory, path, copy->build_id) == copy->id;
}
