/*
 * Telling a codec's function without its name, by the data that it refers to: the codec's tables,
 * or in Rust the source paths of its bounds checks. Only x86-64 is decoded.
 */
#ifndef CT_CLI_SYMBOLS_REFERENCES_H
#define CT_CLI_SYMBOLS_REFERENCES_H

#include "catalog/codec_code.h"
#include "cli/symbols/elf_memory.h"

struct ct_references {
    const char *codec, *implementation; /* as in struct ct_codec_code; NULL if it is no codec's */
    unsigned direction;
    const char *inlined_codec; /* one whose code it has beside the user's, or NULL */
};

/* A file's functions, as .eh_frame bounds them. Starts zeroed. */
struct ct_nameless_functions {
    struct ct_nameless_function *items;
    size_t count;
    bool is_indexed;
};

struct ct_references ct_references_at(struct ct_nameless_functions *functions,
                                      const struct ct_elf_file *file, uint64_t address);
void ct_nameless_functions_free(struct ct_nameless_functions *functions);

#endif
