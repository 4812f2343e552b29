#include "cli/launch/empty_library.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/buffer.h"

enum { SEGMENTS = 3, TAGS = 7, HASH_SIZE = 16, LARGEST_PAGE = 64 << 10 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrower number is a prefix");

/* The two classes of ELF differ in the size of a word, so the fields are added one by one. */
struct image {
    struct ct_buffer buffer;
    size_t word;
};

static void add(struct image *image, uint64_t value, size_t size)
{
    ct_buffer_add(&image->buffer, &value, size);
}

static size_t for_class(const struct image *image, size_t if_32, size_t if_64)
{
    return image->word == 4 ? if_32 : if_64;
}

static size_t header_size(const struct image *image)
{
    return for_class(image, sizeof(Elf32_Ehdr), sizeof(Elf64_Ehdr));
}

static size_t segment_size(const struct image *image)
{
    return for_class(image, sizeof(Elf32_Phdr), sizeof(Elf64_Phdr));
}

static void add_header(struct image *image, uint16_t machine)
{
    unsigned char identity[EI_NIDENT] = ELFMAG;
    identity[EI_CLASS] = (unsigned char)for_class(image, ELFCLASS32, ELFCLASS64);
    identity[EI_DATA] = ELFDATA2LSB;
    identity[EI_VERSION] = EV_CURRENT;
    ct_buffer_add(&image->buffer, identity, sizeof identity);
    add(image, ET_DYN, 2);
    add(image, machine, 2);
    add(image, EV_CURRENT, 4);
    add(image, 0, image->word); /* no entry point */
    add(image, header_size(image), image->word);
    add(image, 0, image->word); /* no sections */
    add(image, machine == EM_ARM ? EF_ARM_EABI_VER5 : 0, 4);
    add(image, header_size(image), 2);
    add(image, segment_size(image), 2);
    add(image, SEGMENTS, 2);
    add(image, 0, 6); /* the sections' size, number and names */
}

/* Writable, since older loaders relocate the dynamic section in place. */
static void add_segment(struct image *image, uint32_t type, size_t start, size_t end)
{
    add(image, type, 4);
    add(image, PF_R | PF_W, for_class(image, 0, 4));
    for (int i = 0; i < 3; i++) /* in the file, virtual and physical */
        add(image, start, image->word);
    for (int i = 0; i < 2; i++) /* in the file and in memory */
        add(image, end - start, image->word);
    add(image, PF_R | PF_W, for_class(image, 4, 0));
    add(image, type == PT_LOAD ? LARGEST_PAGE : image->word, image->word);
}

static void add_tag(struct image *image, uint32_t tag, size_t value)
{
    add(image, tag, image->word);
    add(image, value, image->word);
}

int ct_empty_library_write(uint16_t machine, const char *auxiliary, comptrace_write_fn write,
                           void *context)
{
    struct image image = { .word = machine == EM_386 || machine == EM_ARM ? 4 : 8 };
    const char *name = auxiliary ? auxiliary : "";
    size_t tags = header_size(&image) + SEGMENTS * segment_size(&image);
    size_t symbols = tags + 2 * image.word * TAGS;
    size_t hash = symbols + for_class(&image, sizeof(Elf32_Sym), sizeof(Elf64_Sym));
    size_t strings = hash + HASH_SIZE, end = strings + 1 + strlen(name) + 1;

    add_header(&image, machine);
    add_segment(&image, PT_LOAD, 0, end);
    add_segment(&image, PT_DYNAMIC, tags, symbols);
    add_segment(&image, PT_GNU_STACK, 0, 0); /* or the host's stacks would become executable */

    add_tag(&image, DT_SYMTAB, symbols);
    add_tag(&image, DT_SYMENT, hash - symbols);
    add_tag(&image, DT_HASH, hash);
    add_tag(&image, DT_STRTAB, strings);
    add_tag(&image, DT_STRSZ, end - strings);
    add_tag(&image, auxiliary ? DT_AUXILIARY : DT_NULL, 1);
    add_tag(&image, DT_NULL, 0);

    while (image.buffer.size < hash) /* the null symbol */
        add(&image, 0, 1);
    static const uint32_t one_empty_bucket[HASH_SIZE / 4] = { 1, 1 };
    ct_buffer_add(&image.buffer, one_empty_bucket, sizeof one_empty_bucket);
    add(&image, 0, 1);
    ct_buffer_add(&image.buffer, name, strlen(name) + 1);

    int error = write(context, image.buffer.bytes, image.buffer.size);
    free(image.buffer.bytes);
    return error;
}
