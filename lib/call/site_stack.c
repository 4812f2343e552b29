#include "call/site_stack.h"

#include <string.h>
#include <sys/stat.h>

#include "base/cache.h"
#include "base/clock.h"
#include "base/text.h"
#include "call/generated_code.h"
#include "loader/object_path.h"
#include "process/process.h"
#include "process/seccomp.h"
#include "profile/modules.h"
#include "stack/java/reader.h"
#include "stack/python/reader.h"

enum { MODULE_SLOTS = 1024, JOINED_PATH_SIZE = 512 };

static const struct {
    ct_language_reader *read;
    enum ct_note if_unknown;
} readers[CT_LANGUAGES] = {
    [CT_PYTHON] = { ct_read_python_stack, CT_NOTE_UNKNOWN_PYTHON },
    [CT_JAVA] = { ct_read_java_stack, CT_NOTE_UNKNOWN_JAVA },
};

struct locator {
    struct ct_frame_sink sink;
    struct ct_profile *profile;
    void **next;
    uint64_t modules_hash;
    struct ct_object object; /* of the last native frame, as is `module` */
    struct ct_held_module module;
    struct ct_held_module perf_map; /* its number is 0 too until generated code is met */
    void **after_unknown;           /* behind the last generated frame that can get no name */
};

/* A file that has changed since the program started may not be the one that was loaded. */
static CT_NOINLINE struct ct_file_stamp stamp_of(const struct ct_module_name *name)
{
    char joined[JOINED_PATH_SIZE];
    struct ct_text text = ct_text_over(joined, sizeof joined);
    struct stat status;
    ct_text_add(&text, name->directory);
    ct_text_add(&text, name->path);
    if ((*name->directory && text.overflowed) ||
        ct_stat_if_allowed(*name->directory ? joined : name->path, 0, &status) != 0)
        return (struct ct_file_stamp){ 0 };
    uint64_t changed_ns = ct_timespec_ns(status.st_ctim);
    return changed_ns > ct_process->start_unix_ns
               ? (struct ct_file_stamp){ .unix_ms = CT_CHANGED_SINCE_START }
               : (struct ct_file_stamp){ changed_ns / CT_NS_PER_MS, status.st_uid };
}

static struct ct_held_module module_of(struct ct_profile *profile, const struct ct_object *object)
{
    CT_TABLE static struct ct_cache_slot ids[MODULE_SLOTS];
    bool certain;
    const char *file = object->map->l_name; /* a copy of a file has the same fingerprint */
    uint64_t key = ct_hash(file, strlen(file), ct_object_fingerprint(object, &certain));
    struct ct_held_module module = { ct_cache_get(ids, MODULE_SLOTS, key), CT_NO_MODULE };
    if (module.id)
        module.number = ct_modules_find(profile, module.id);
    if (module.number == CT_NO_MODULE) {
        struct ct_module_name name = { .build_id = (const uint8_t *)"" };
        name.path = ct_object_path(object, &name.directory);
        name.build_id_size = ct_object_build_id(object, &name.build_id);
        if (!name.build_id_size)
            name.stamp = stamp_of(&name);
        module = (struct ct_held_module){ ct_module_id(&name), ct_modules_add(profile, &name) };
        ct_cache_put(ids, MODULE_SLOTS, key, module.id);
    }
    return module;
}

static void put_frame(struct locator *locator, struct ct_held_module module, uint64_t offset)
{
    bool known = module.number != CT_NO_MODULE;
    uint64_t frame = ct_frame_pack(module.number, known ? offset : 0);
    memcpy(locator->next++, &frame, sizeof frame);
    locator->sink.room--;
    if (known)
        locator->modules_hash = ct_chain_module(locator->modules_hash, module.id);
}

/* Generated code moves, so frames that can get no name are stored as one, without an address. */
static void add_generated(struct locator *locator, uintptr_t address)
{
    if (!locator->perf_map.id && !locator->perf_map.number)
        locator->perf_map = ct_perf_map_module(locator->profile);
    if (locator->perf_map.number != CT_NO_MODULE &&
        ct_admit_generated_address(locator->profile, address)) {
        put_frame(locator, locator->perf_map, address);
    } else if (locator->after_unknown != locator->next) {
        put_frame(locator, (struct ct_held_module){ 0, CT_NO_MODULE }, 0);
        locator->after_unknown = locator->next;
    }
}

static bool add_native(struct ct_frame_sink *sink, uintptr_t address)
{
    struct locator *locator = (struct locator *)sink;
    struct ct_object *object = &locator->object;
    if (!sink->room)
        return false;
    if (!ct_range_holds(object->range, address - 1)) {
        if (!ct_object_at(address - 1, object)) {
            add_generated(locator, address);
            return true;
        }
        locator->module = module_of(locator->profile, object);
    }
    put_frame(locator, locator->module, address - object->map->l_addr);
    return true;
}

static bool add_language_frame(struct ct_frame_sink *sink, const struct ct_language_frame *frame)
{
    struct locator *locator = (struct locator *)sink;
    if (!sink->room)
        return false;
    put_frame(locator, ct_modules_add_function(locator->profile, frame), frame->line);
    return true;
}

static struct locator locator_over(struct ct_profile *profile, void **frames, size_t room)
{
    return (struct locator){ .sink = { add_native, add_language_frame, room },
                             .profile = profile,
                             .next = frames,
                             .module.number = CT_NO_MODULE };
}

CT_NOINLINE void ct_locate_frames(struct ct_profile *profile, struct ct_stack *stack,
                                  struct ct_site_head *head)
{
    struct locator locator = locator_over(profile, stack->frames, stack->depth);
    for (size_t i = 0; i < stack->depth; i++)
        add_native(&locator.sink, (uintptr_t)stack->frames[i]);
    stack->depth -= locator.sink.room;
    head->depth = (uint16_t)stack->depth;
    head->modules_hash = locator.modules_hash;
}

CT_HOT bool ct_locate_with_language(struct ct_profile *profile, struct ct_stack *stack,
                                    uint64_t *modules_hash)
{
    unsigned languages = CT_LOAD(ct_process->languages);
    if (stack->unwinder == CT_NO_UNWINDER || stack->unwinder == CT_HOST_UNWINDER)
        return false;
    struct locator locator = locator_over(profile, stack->frames, stack->depth_limit);
    for (enum ct_language language = 0; language < CT_LANGUAGES; language++) {
        enum ct_language_result result =
            languages >> language & 1 ? readers[language].read(stack, &locator.sink) : CT_NOT_READ;
        if (result == CT_UNKNOWN_RUNTIME)
            ct_profile_note(profile, CT_ANY_CODEC, readers[language].if_unknown);
        if (result == CT_READ_CUT || result == CT_READ_WHOLE) {
            stack->depth = stack->depth_limit - locator.sink.room;
            stack->cut = result == CT_READ_CUT;
            stack->is_permanent = false;
            *modules_hash = locator.modules_hash;
            return true;
        }
    }
    return false;
}
