/* A program's or library's bytes by their addresses in the file, whether it is loaded or not. */
#ifndef CT_LOADER_PATCHING_IMAGE_H
#define CT_LOADER_PATCHING_IMAGE_H

#include "loader/patching/elf_file.h"

struct ct_image {
    const Elf64_Phdr *segments;
    size_t segment_count;
    const struct ct_elf_file *file; /* NULL if it is loaded */
    uintptr_t bias;                 /* if it is loaded */
    bool is_program;
};

/* From an address to the end of its segment. Empty where there is none. */
struct ct_span {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

/* The segment must have all of `flags`, such as PF_X, and be readable. */
struct ct_span ct_image_span(const struct ct_image *image, uint64_t address, uint32_t flags);

static inline struct ct_span ct_span_after(struct ct_span span, size_t skipped)
{
    return (struct ct_span){ span.bytes + skipped, span.size - skipped, span.address + skipped };
}

/* The code up to where the unwind tables know the next function. Empty unless one starts here. */
struct ct_span ct_image_function(const struct ct_image *image, uint64_t address);

#endif
