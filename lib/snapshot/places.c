#include "snapshot/places.h"

#include <string.h>

#include "base/text.h"

/* Stands for the file of a function that is in several. */
static const char several_files[] = "";

/* The start of the part of a path that holds this place. */
static const char *start_of_part(const char *path, const char *place)
{
    while (place > path && place[-1] != '/')
        place--;
    return place;
}

const char *ct_least_path(const char *path)
{
    static const char *const named_by_folder[] = { "__init__.py", "__main__.py", "index.js",
                                                   "mod.rs", NULL };
    const char *name = ct_base_name(path);
    bool needs_folder = name > path && ct_word_index(named_by_folder, name, strlen(name)) >= 0;
    return needs_folder ? start_of_part(path, name - 1) : name;
}

static size_t common_end(const char *a, const char *b)
{
    size_t a_size = strlen(a), b_size = strlen(b), size = 0;
    while (size < CT_MIN(a_size, b_size) && a[a_size - size - 1] == b[b_size - size - 1])
        size++;
    return size;
}

static bool is_before_read_backwards(const void *path, const void *other)
{
    const char *a = path, *b = other;
    size_t common = common_end(a, b), a_rest = strlen(a) - common, b_rest = strlen(b) - common;
    return a_rest && b_rest ? a[a_rest - 1] < b[b_rest - 1] : a_rest < b_rest;
}

/* The same, but the start of a path counts as a slash: util.c does not tell it from a/util.c. */
static size_t confusable_end(const char *a, const char *b)
{
    size_t common = common_end(a, b), a_rest = strlen(a) - common, b_rest = strlen(b) - common;
    return common + ((!a_rest || a[a_rest - 1] == '/') && (!b_rest || b[b_rest - 1] == '/'));
}

/* Keeps more than its last `confusable` bytes. */
static const char *shorten(const char *path, size_t confusable)
{
    size_t size = strlen(path);
    if (confusable >= size)
        return path;
    const char *differing = path + size - confusable - 1, *least = ct_least_path(path);
    const char *needed = *differing == '/' ? differing + 1 : start_of_part(path, differing);
    return needed < least ? needed : least;
}

static struct ct_entry *entry_for(struct ct_arena *arena, struct ct_table *table, const char *key)
{
    return ct_table_intern(arena, table, &key, sizeof key);
}

static const char *value_for(const struct ct_table *table, const char *key)
{
    const struct ct_entry *entry = ct_table_find(table, &key, sizeof key);
    return entry ? entry->value : NULL;
}

static void note_function(struct ct_arena *arena, struct ct_places *places,
                          const struct comptrace_frame *frame)
{
    struct ct_entry *entry = entry_for(arena, &places->files_by_function, frame->function);
    if (entry)
        entry->value =
            (void *)(entry->value && entry->value != frame->file ? several_files : frame->file);
}

struct ct_places ct_find_places(struct ct_arena *arena, const comptrace_snapshot *snapshot)
{
    struct ct_places places = { 0 };
    struct ct_list paths = { 0 };
    for (size_t i = 0; i < snapshot->frames.count; i++) {
        const struct comptrace_frame *frame = snapshot->frames.items[i];
        struct ct_entry *entry =
            frame->file ? entry_for(arena, &places.short_paths, frame->file) : NULL;
        if (entry && !entry->value)
            ct_list_push(arena, &paths, entry->value = (void *)frame->file);
        if (frame->language && frame->function && frame->file)
            note_function(arena, &places, frame);
    }
    /* In this order, the path whose end is most alike is a neighbour. */
    ct_list_sort(arena, &paths, is_before_read_backwards);
    for (size_t i = 0, with_previous = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        size_t with_next = i + 1 < paths.count ? confusable_end(path, paths.items[i + 1]) : 0;
        ct_table_find(&places.short_paths, &path, sizeof path)->value =
            (void *)shorten(path, CT_MAX(with_previous, with_next));
        with_previous = with_next;
    }
    return places;
}

const char *ct_short_path(const struct ct_places *places, const struct comptrace_frame *frame)
{
    const char *path = frame->file ? value_for(&places->short_paths, frame->file) : NULL;
    return path ? path : frame->file;
}

bool ct_has_namesakes(const struct ct_places *places, const struct comptrace_frame *frame)
{
    return frame->language && frame->file &&
           value_for(&places->files_by_function, frame->function) == several_files;
}
