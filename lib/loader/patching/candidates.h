/* A file's symbols that have one codec's names under one prefix. Most turn out to be no copy. */
#ifndef CT_LOADER_PATCHING_CANDIDATES_H
#define CT_LOADER_PATCHING_CANDIDATES_H

#include "catalog/functions.h"
#include "loader/patching/entry.h"

/* One of the catalog's functions, as a file has it. */
struct ct_found_function {
    struct ct_function_code code; /* its address is 0 if there is none */
    struct ct_entry_plan *plan;   /* NULL unless its entry is to be patched */
    bool is_local;                /* the compiler saw all its callers */
    bool is_exported;             /* from a shared library */
    bool has_local_twin;          /* beside an external function of the same name */
    bool is_ambiguous, is_indirect;
    bool has_clone, has_lto_clone;
};

struct ct_copy {
    enum ct_codec codec;
    const char *prefix; /* of its names, or empty */
    enum ct_refusal refusal;
    bool may_be_inlined;
    bool hides_local_copy; /* which has the same names, and is left alone */
    bool is_exported;
    enum ct_function first, end;          /* the codec's functions */
    struct ct_found_function functions[]; /* from `first` on */
};

static inline struct ct_found_function *ct_function_in(const struct ct_copy *copy,
                                                       enum ct_function function)
{
    return (struct ct_found_function *)&copy->functions[function - copy->first];
}

/* A list of struct ct_copy with only their symbols, from the table in `names` and the exported
 * ones. */
struct ct_list ct_gather_candidates(struct ct_arena *arena, const struct ct_image *image,
                                    const struct ct_elf_file *names,
                                    const struct ct_symbol_table *exported);

#endif
