#include "codec/patched_entries.h"

#include <sys/mman.h>

#include "base/os.h"
#include "base/syscall.h"
#include "loader/code_writer.h"
#include "loader/fork_gate.h"
#include "loader/identify.h"
#include "loader/patching/loaded_file.h"
#include "loader/patching/stub.h"
#include "process/process.h"
#include "profile/refusals.h"

CT_HOT_DATA atomic_bool ct_patches_entries;

/* Only their addresses are taken here. */
#define CT_LIBRARY(...)
#define CT_FUNCTION(role, name) IF_##role(name)
#define IF_UNEXPORTED(name) IF_COUNTED(name)
#define IF_TRACKED(name) IF_COUNTED(name)
#define IF_VERSION(name)
#define IF_PUBLIC(name)
#define IF_INTERNAL(name)

#define IF_COUNTED(name) extern const char wrapper_of_##name[] __asm__("ct_wrap_" #name);
#pragma GCC visibility push(hidden)
#include "catalog/functions.def"
#pragma GCC visibility pop
#undef IF_COUNTED

#define IF_COUNTED(name) [CT_FUNCTION_##name] = wrapper_of_##name,
static const char *const wrappers[CT_FUNCTION_COUNT] = {
#include "catalog/functions.def"
};

/* A patched copy's stubs, which are unmapped once its file is known to be gone. */
struct stubs {
    struct ct_range mapping; /* empty while the entry is free */
    struct ct_patch first_patch;
    /* A command may be killed before it has written them all, so they are kept, in the mapping. */
    const struct ct_patch *attach_patches;
    size_t attach_patch_count;
    uint8_t refusals[CT_CODEC_ROWS]; /* in the same file, for the profile of a later attach */
};

static char debug_folders[PATH_MAX];
static struct ct_arena lasting_memory;
static struct ct_list all_stubs;

/* One object, while it is being patched. */
struct work {
    struct ct_arena arena;
    struct ct_copy_search search;
    struct ct_range file;
    enum ct_patch_time time;
};

/* ---- Objects that come and go ---- */

static bool is_in_place(const struct ct_patch *patch)
{
    return ct_readable(patch->address) && ct_readable(patch->address + patch->size - 1) &&
           memcmp((const void *)patch->address, patch->bytes, patch->size) == 0;
}

static struct ct_range range_of(const struct ct_object *object)
{
    struct ct_image image = ct_loaded_image(object);
    return ct_loaded_range(&image, 0);
}

static bool is_for(const struct stubs *stubs, struct ct_range file)
{
    return stubs->mapping.size && ct_range_holds(file, stubs->first_patch.address);
}

/* The stubs of one of its copies, or NULL if it is not patched. */
static const struct stubs *stubs_in_use(const struct ct_object *object)
{
    struct ct_range file = range_of(object);
    for (size_t i = 0; i < all_stubs.count; i++) {
        const struct stubs *stubs = all_stubs.items[i];
        if (is_for(stubs, file) && is_in_place(&stubs->first_patch))
            return stubs;
    }
    return NULL;
}

bool ct_list_patches(const struct ct_object *object, struct ct_arena *arena,
                     struct ct_list *patches)
{
    struct ct_range file = range_of(object);
    bool has_any = false;
    for (size_t i = 0; i < all_stubs.count; i++) {
        const struct stubs *stubs = all_stubs.items[i];
        if (!is_for(stubs, file))
            continue;
        has_any = true;
        for (size_t k = 0; k < stubs->attach_patch_count; k++) {
            const struct ct_patch *patch = &stubs->attach_patches[k];
            if (memcmp((const void *)patch->address, patch->original, patch->size) == 0)
                ct_list_push(arena, patches, (void *)patch);
        }
    }
    return has_any;
}

/* Nothing tells us of an unloading, so stubs are given back when the next object comes. */
static void drop_unused_stubs(const struct link_map *newcomer)
{
    for (size_t i = 0; i < all_stubs.count; i++) {
        struct stubs *stubs = all_stubs.items[i];
        struct ct_object holder;
        if (stubs->mapping.size &&
            (!ct_object_at(stubs->first_patch.address, &holder) || holder.map == newcomer)) {
            CT_SYSCALL(SYS_munmap, (long)stubs->mapping.start, (long)stubs->mapping.size);
            stubs->mapping.size = 0;
        }
    }
}

static void remember_stubs(struct stubs stubs)
{
    struct stubs *entry = NULL;
    for (size_t i = 0; i < all_stubs.count && !entry; i++)
        if (!((struct stubs *)all_stubs.items[i])->mapping.size)
            entry = all_stubs.items[i];
    if (!entry && (entry = ct_arena_take(&lasting_memory, sizeof *entry)))
        ct_list_push(&lasting_memory, &all_stubs, entry);
    if (entry)
        *entry = stubs;
}

/* ---- One copy ---- */

static size_t record_size(const struct ct_copy *copy)
{
    return sizeof(struct ct_patched_copy) + (copy->end - copy->first) * sizeof(uintptr_t);
}

static void assemble_record(struct ct_assembly *stubs, const struct work *work,
                            const struct ct_copy *copy)
{
    struct ct_patched_copy record = { .file = work->file, .first_function = copy->first };
    ct_assemble(stubs, &record, sizeof record);
    for (size_t i = 0; i < copy->end - copy->first; i++) {
        uintptr_t address = copy->functions[i].code.address;
        address += address ? work->search.image.bias : 0;
        ct_assemble(stubs, &address, sizeof address);
    }
}

static struct ct_patch assemble_stub(struct ct_assembly *stubs, const struct work *work,
                                     const struct ct_found_function *found,
                                     enum ct_function function)
{
    const struct ct_image *image = &work->search.image;
    bool tests_flag = ct_functions[function].role != CT_TRACKED;
    struct ct_patch patch;
    struct ct_assembly jump = { .bytes = patch.bytes };
    ct_assemble_stub(stubs, &jump,
                     (struct ct_stub_request){
                         .plan = found->plan,
                         .bias = image->bias,
                         .data = { .wrapper = (uintptr_t)wrappers[function],
                                   .file = work->file,
                                   .flag_pointer = tests_flag ? (uintptr_t)&ct_enabled : 0,
                                   .copy = stubs->address },
                         .keeps_registers = !ct_clobbers_all_registers(image, found->code) });
    stubs->refusal = stubs->refusal ? stubs->refusal : jump.refusal;
    patch.address = jump.address;
    patch.size = jump.size;
    memcpy(patch.original, (const void *)patch.address, patch.size);
    return patch;
}

/*
 * Returns how many patches are left in place: all of them, or none unless undoing fails too. With
 * no `patches`, only the stubs are written.
 */
static size_t write_all(const struct ct_assembly *stubs, const struct ct_patch *patches,
                        size_t count)
{
    /* A child must not get a descriptor of our memory, so no other thread may fork meanwhile. */
    bool is_gated = ct_fork_gate_enter();
    struct ct_code_writer writer = { .prefers_mprotect = ct_process->may_have_unseen_filter,
                                     .may_open_memory = is_gated || ct_is_single_threaded() };
    bool has_stubs = ct_write_code(&writer, stubs->address, stubs->bytes, stubs->size);
    size_t written = has_stubs && !patches ? count : 0;
    while (has_stubs && written < count &&
           ct_write_code(&writer, patches[written].address, patches[written].bytes,
                         patches[written].size))
        written++;
    while (written && written < count &&
           ct_write_code(&writer, patches[written - 1].address, patches[written - 1].original,
                         patches[written - 1].size))
        written--;
    ct_code_writer_close(&writer);
    if (is_gated)
        ct_fork_gate_leave();
    return written;
}

static enum ct_refusal patch_copy(struct work *work, const struct ct_copy *copy)
{
    size_t count = 0, functions = copy->end - copy->first;
    for (size_t i = 0; i < functions; i++)
        count += copy->functions[i].plan != NULL;
    size_t kept = work->time == CT_WHILE_ATTACHING ? count : 0;
    size_t room = record_size(copy) + count * CT_LARGEST_STUB + kept * sizeof(struct ct_patch);
    size_t code_size = ct_loaded_range(&work->search.image, PF_X).size;
    struct ct_patch *patches = ct_arena_take(&work->arena, count * sizeof *patches);
    struct ct_assembly stubs = { .bytes = ct_arena_take(&work->arena, room) };
    if (!patches || !stubs.bytes ||
        !(stubs.address = ct_map_code_near(work->file, code_size, room, CT_JUMP_REACH)))
        return CT_REFUSED_NO_ROOM;

    assemble_record(&stubs, work, copy);
    for (size_t i = 0, next = 0; i < functions; i++)
        if (copy->functions[i].plan)
            patches[next++] = assemble_stub(&stubs, work, &copy->functions[i],
                                            (enum ct_function)(copy->first + i));
    stubs.size += -stubs.size % _Alignof(struct ct_patch);
    uintptr_t kept_at = ct_assemble(&stubs, patches, kept * sizeof *patches);
    size_t written = stubs.refusal ? 0 : write_all(&stubs, kept ? NULL : patches, count);
    if (written)
        remember_stubs((struct stubs){ .mapping = { stubs.address, room },
                                       .first_patch = patches[0],
                                       .attach_patches = (const struct ct_patch *)kept_at,
                                       .attach_patch_count = kept });
    else
        CT_SYSCALL(SYS_munmap, (long)stubs.address, (long)room);
    return stubs.refusal ? stubs.refusal : written < count ? CT_REFUSED_UNWRITABLE : CT_NOT_REFUSED;
}

/* ---- One object ---- */

static void note_refusal(const struct ct_object *object, unsigned codec, enum ct_refusal refusal)
{
    ct_refusals_add(atomic_load(&ct_process->profile), codec, refusal,
                    ct_base_name(ct_loaded_path(object)));
}

void ct_note_file(const struct link_map *map, enum ct_refusal kind)
{
    note_refusal(&(struct ct_object){ .map = map }, 0, kind);
}

/* Even reading its file takes system calls that the filter may kill the host for. */
static bool refuse_under_filter(const struct ct_object *object)
{
    bool has_copy = false;
    ct_note_file(ct_objects_first(), CT_PLUGINS_AFTER_FILTER);
    for (unsigned row = 0; row < CT_CODEC_ROWS; row++) {
        if (ct_is_codec_library(object->map, ct_codecs[row].number)) {
            note_refusal(object, ct_codecs[row].number, CT_REFUSED_SECCOMP);
            has_copy = true;
        }
    }
    return has_copy;
}

static void keep_refusals(struct ct_range file, const uint8_t refusals[CT_CODEC_ROWS])
{
    for (size_t i = 0; i < all_stubs.count; i++)
        if (is_for(all_stubs.items[i], file))
            memcpy(((struct stubs *)all_stubs.items[i])->refusals, refusals, CT_CODEC_ROWS);
}

static bool find_and_patch(const struct ct_object *object, enum ct_patch_time time)
{
    bool may_be_running = time == CT_WHILE_IN_USE && !ct_is_single_threaded();
    uint8_t refusals[CT_CODEC_ROWS] = { 0 };
    struct ct_elf_file file;
    struct work work = { .time = time };
    struct ct_copy_search *search = &work.search;
    ct_open_loaded_file(object, &file, search);
    search->debug.folders = debug_folders;
    work.file = ct_loaded_range(&search->image, 0);
    if (!file.bytes)
        ct_note_file(object->map, CT_FILE_UNREADABLE);
    struct ct_list copies = ct_find_copies(&work.arena, search);
    ct_elf_close(&file);
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_copy *copy = copies.items[i];
        enum ct_refusal refusal = copy->refusal    ? copy->refusal
                                  : may_be_running ? CT_REFUSED_RUNNING
                                                   : patch_copy(&work, copy);
        if (!refusal && copy->may_be_inlined)
            refusal = CT_MAY_BE_INLINED;
        if (refusal) {
            note_refusal(object, copy->codec, refusal);
            refusals[ct_codec_row(copy->codec)] = (uint8_t)refusal;
        }
    }
    keep_refusals(work.file, refusals);
    ct_arena_free(&work.arena);
    return copies.count;
}

void ct_set_debug_folders(const char *folders)
{
    struct ct_text text = ct_text_over(debug_folders, sizeof debug_folders);
    ct_text_add(&text, folders ? folders : "");
}

enum ct_patch_outcome ct_patch_object(const struct ct_object *object, enum ct_patch_time time)
{
    const struct stubs *earlier = stubs_in_use(object);
    for (unsigned row = 0; earlier && time == CT_WHILE_ATTACHING && row < CT_CODEC_ROWS; row++)
        if (earlier->refusals[row])
            note_refusal(object, ct_codecs[row].number, earlier->refusals[row]);
    if (earlier)
        return CT_WAS_PATCHED_BEFORE;
    /* As for the CPU clock, a request for a filter waits until this is over. */
    atomic_fetch_add(&ct_process->optional_calls, 1);
    bool has_filter = atomic_load(&ct_process->installed_filters);
    if (time != CT_WHILE_IN_USE && !has_filter)
        drop_unused_stubs(object->map);
    bool has_copy = has_filter ? refuse_under_filter(object) : find_and_patch(object, time);
    atomic_fetch_sub(&ct_process->optional_calls, 1);
    return has_copy ? CT_HAS_COPY : CT_HAS_NO_COPY;
}
