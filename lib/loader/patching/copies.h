/* The copies of codecs in one file, and whether each can be patched. `doctor` asks here too. */
#ifndef CT_LOADER_PATCHING_COPIES_H
#define CT_LOADER_PATCHING_COPIES_H

#include "loader/patching/candidates.h"

struct ct_copy_search {
    struct ct_image image;
    struct ct_symbol_table exported;
    const struct ct_elf_file *file; /* of the same build as the image, or a zeroed one */
    struct ct_debug_search debug;
    bool has_symbol_table; /* its own or a debug file's; set by the search */
};

/* A list of struct ct_copy, in the arena. One thread at a time. */
struct ct_list ct_find_copies(struct ct_arena *arena, struct ct_copy_search *search);

/* As its version function would say, or 0 if that is missing or does more than return it. */
unsigned ct_read_version(const struct ct_image *image, const struct ct_copy *copy);

#endif
