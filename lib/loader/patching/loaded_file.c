#include "loader/patching/loaded_file.h"

#include <string.h>

#include "base/compiler.h"
#include "base/os.h"
#include "loader/identify.h"
#include "loader/object_path.h"

static int take_segments(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct ct_image *image = context;
    if (object->dlpi_addr != image->bias)
        return 0;
    image->segments = object->dlpi_phdr;
    image->segment_count = object->dlpi_phnum;
    return 1;
}

struct ct_image ct_loaded_image(const struct ct_object *object)
{
    struct ct_image image = { .bias = object->map->l_addr,
                              .is_program = ct_is_main_program(object->map) };
    image.segment_count = ct_object_segments(object, &image.segments);
    /* Once a tool such as patchelf has moved them, only the loader knows where they are mapped. */
    if (!image.is_program && (uintptr_t)image.segments - object->range.start >= CT_PAGE)
        dl_iterate_phdr(take_segments, &image);
    return image;
}

struct ct_range ct_loaded_range(const struct ct_image *image, uint32_t flags)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD)
            start = CT_MIN(start, segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags)
            end = CT_MAX(end, segment->p_vaddr + segment->p_memsz);
    }
    return (struct ct_range){ image->bias + start, end > start ? end - start : 0 };
}

const char *ct_loaded_path(const struct ct_object *object)
{
    const char *directory; /* a relative path still leads there, as it has only just been opened */
    return ct_is_main_program(object->map) ? ct_object_path(object, &directory)
                                           : object->map->l_name;
}

static size_t build_id_in(const struct ct_image *image, const uint8_t **bytes)
{
    size_t size = 0;
    for (size_t i = 0; i < image->segment_count && !size; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        struct ct_span notes = ct_image_span(image, segment->p_vaddr, 0);
        if (segment->p_type == PT_NOTE && notes.address % sizeof(uint32_t) == 0)
            size = ct_search_notes((uintptr_t)notes.bytes, CT_MIN(notes.size, segment->p_filesz),
                                   segment->p_align, "GNU", NT_GNU_BUILD_ID, bytes);
    }
    return size;
}

/* A deploy may have put another build in the file's place. */
static bool open_same_build(struct ct_elf_file *file, const char *path,
                            const struct ct_copy_search *search)
{
    if (!ct_elf_open(file, path))
        return false;
    const struct ct_image *loaded = &search->image;
    struct ct_image stored = { .file = file };
    const uint8_t *id = NULL;
    stored.segment_count = ct_elf_segments(file, &stored.segments);
    size_t id_size = build_id_in(&stored, &id);
    if (id_size != search->debug.build_id_size ||
        (id_size && memcmp(id, search->debug.build_id, id_size) != 0) || !stored.segment_count ||
        stored.segment_count != loaded->segment_count ||
        memcmp(stored.segments, loaded->segments, stored.segment_count * sizeof(Elf64_Phdr)) != 0)
        ct_elf_close(file);
    return file->bytes;
}

void ct_open_loaded_file(const struct ct_object *object, struct ct_elf_file *file,
                         struct ct_copy_search *search)
{
    *search = (struct ct_copy_search){ .image = ct_loaded_image(object),
                                       .exported = ct_dynamic_symbols(object->map),
                                       .file = file,
                                       .debug = { .root = "", .path = ct_loaded_path(object) } };
    search->debug.build_id_size = build_id_in(&search->image, &search->debug.build_id);
    /* The link leads even to a program that was deleted, or never had a name. */
    if (!open_same_build(file, search->debug.path, search) && search->image.is_program)
        open_same_build(file, "/proc/self/exe", search);
}

/* The usual one has no unwind data, unlike a function that was named to the linker's -init. */
bool ct_announces_itself(const struct ct_object *object)
{
    uint64_t init = ct_dynamic_init(object->map);
    if (!init || !ct_dynamic_is_import(object->map, CT_LOAD_NOTIFIER))
        return false;
    struct ct_image image = ct_loaded_image(object);
    return !ct_image_function(&image, init).size;
}
