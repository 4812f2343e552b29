/*
 * How `scan` knows a codec's code, in any language. The rows are in codec_code.def. Only the
 * command has this file.
 */
#ifndef CT_CATALOG_CODEC_CODE_H
#define CT_CATALOG_CODEC_CODE_H

#include "catalog/codecs.h"

/* What a row's patterns are compared with, and what a match means. */
enum ct_code_kind {
    /* A function, without its namespace or the suffix of a clone. */
    CT_C_FUNCTION,
    CT_C_ENTRY,    /* a name that others use too: it counts only beside the rest of the codec */
    CT_C_CHECKSUM, /* in a codec's library, but hosts call it for other ends */
    /* The outermost namespace of a function. */
    CT_CXX_NAMESPACE,
    CT_RUST_CRATE,   /* also known by the paths of its source files */
    CT_RUST_ADAPTER, /* generic code, which ends up inside its users' functions */
    CT_RUST_HELPER,  /* no codec, but inlined into some */
    /* A function's whole name. */
    CT_GO_PACKAGE,
    CT_IN_MEMORY, /* an exception to the next */
    CT_CALLBACK,  /* a codec that calls this is no longer at work itself */
    /* The name of a program's file. */
    CT_PROGRAM
};

struct ct_codec_code {
    enum ct_code_kind kind;
    const char *codec; /* NULL in the rows that are no codec */
    /* NULL for the codec's own C library, which is what `run` and `attach` can reach. */
    const char *implementation;
    const char *const *patterns; /* as for fnmatch */
};

/* Beside the values of enum comptrace_direction. */
enum { CT_UNKNOWN_DIRECTION = CT_DIRECTIONS };

/* Each gives the first row that matches, or NULL. A function's name is demangled. */
const struct ct_codec_code *ct_code_of_function(const char *name, const char *bare_name);
const struct ct_codec_code *ct_code_of_program(const char *file_name);
const struct ct_codec_code *ct_code_of_rust_source(const char *path);

/* A table or a message that only a codec's own functions refer to. */
struct ct_codec_constant {
    const char *codec; /* NULL if several have it, and it tells only the direction */
    enum comptrace_direction direction;
    struct ct_byte_pattern bytes;
};

/* The constant that these bytes start with, or NULL. */
const struct ct_codec_constant *ct_constant_at(const uint8_t *bytes, size_t size);

/* By the words in the name of a codec's function, or of its source file. */
unsigned ct_direction_of_name(const char *name);
/* Of one of the programs. Each argument ends in a NUL, and the first is the program's name. */
unsigned ct_direction_of_arguments(const char *arguments, size_t size);

#endif
