#include "loader/patching/image.h"

#include <string.h>

#include "base/compiler.h"

struct ct_span ct_image_span(const struct ct_image *image, uint64_t address, uint32_t flags)
{
    flags |= PF_R;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (segment->p_flags & flags) != flags ||
            offset >= segment->p_filesz)
            continue;
        const uint8_t *start = image->file
                                   ? ct_elf_at(image->file, segment->p_offset, segment->p_filesz, 1)
                                   : (const uint8_t *)(image->bias + segment->p_vaddr);
        if (start)
            return (struct ct_span){ start + offset, segment->p_filesz - offset, address };
    }
    return (struct ct_span){ 0 };
}

/* .eh_frame_hdr: 4 bytes of encodings, a pointer, a count, and two offsets for each function. */
enum { COUNT_AT = 8, TABLE_AT = 12, ENTRY_SIZE = 8 };

static int32_t word_at(struct ct_span index, size_t offset)
{
    int32_t word;
    memcpy(&word, index.bytes + offset, sizeof word);
    return word;
}

static uint64_t start_of(struct ct_span index, size_t function)
{
    return index.address + (uint64_t)word_at(index, TABLE_AT + function * ENTRY_SIZE);
}

struct ct_span ct_image_function(const struct ct_image *image, uint64_t address)
{
    static const uint8_t usual_encodings[] = { 1, 0x1b, 0x03, 0x3b };
    struct ct_span index = { 0 }, code = ct_image_span(image, address, PF_X);
    for (size_t i = 0; i < image->segment_count && code.size; i++)
        if (image->segments[i].p_type == PT_GNU_EH_FRAME)
            index = ct_image_span(image, image->segments[i].p_vaddr, 0);
    if (index.size < TABLE_AT || memcmp(index.bytes, usual_encodings, sizeof usual_encodings) != 0)
        return (struct ct_span){ 0 };
    size_t count = CT_MIN((uint32_t)word_at(index, COUNT_AT), (index.size - TABLE_AT) / ENTRY_SIZE);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (start_of(index, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || start_of(index, low - 1) != address)
        return (struct ct_span){ 0 };
    if (low < count)
        code.size = CT_MIN(code.size, start_of(index, low) - address);
    return code;
}
