/* The copies of codecs in one file, and whether each can be patched. `doctor` asks here too. */
#ifndef CT_LOADER_PATCHING_COPIES_H
#define CT_LOADER_PATCHING_COPIES_H

#include "catalog/functions.h"
#include "loader/patching/entry.h"

/* One of the catalog's functions, as a file has it. */
struct ct_found_function {
    struct ct_function_code code; /* its address is 0 if there is none */
    struct ct_entry_plan *plan;   /* NULL unless its entry is to be patched */
    bool is_local;                /* the compiler saw all its callers */
    bool is_exported;             /* from a shared library */
    bool is_ambiguous, is_indirect;
    bool has_clone, has_lto_clone;
};

struct ct_copy {
    enum ct_codec codec;
    const char *prefix; /* of its names, or empty */
    enum ct_refusal refusal;
    bool may_be_inlined;
    bool is_exported;
    enum ct_function first, end;          /* the codec's functions */
    struct ct_found_function functions[]; /* from `first` on */
};

enum ct_name_source { CT_EXPORTED_NAMES, CT_OWN_SYMBOLS, CT_DEBUG_FILE_SYMBOLS };

struct ct_copy_search {
    struct ct_image image;
    struct ct_symbol_table exported;
    const struct ct_elf_file *file; /* of the same build as the image, or a zeroed one */
    struct ct_debug_search debug;
    enum ct_name_source source; /* set by the search */
};

/* A list of struct ct_copy, in the arena. One thread at a time. */
struct ct_list ct_find_copies(struct ct_arena *arena, struct ct_copy_search *search);

/* As its version function would say, or 0 if that is missing or does more than return it. */
unsigned ct_read_version(const struct ct_image *image, const struct ct_copy *copy);

#endif
