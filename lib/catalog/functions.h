/* The codecs' functions, and the libraries that they come in. The rows are in functions.def. */
#ifndef CT_CATALOG_FUNCTIONS_H
#define CT_CATALOG_FUNCTIONS_H

#include "catalog/codecs.h"

enum ct_function_role {
    CT_COUNTED,    /* wrapped, and passed straight on while we are off */
    CT_UNEXPORTED, /* the same, but the codec's shared library keeps it to itself, and so do we */
    CT_TRACKED,    /* wrapped even while we are off, since it sets up a context */
    /* The rest are not wrapped. A wrapper may call them, and they are the proof of a copy. */
    CT_VERSION,
    CT_PUBLIC,  /* one that another preload has no reason to wrap */
    CT_INTERNAL /* in no public header, so that no generated binding has its name */
};

/* What a codec's version function returns, for version 1.2.3. */
enum ct_version_format {
    CT_VERSION_NUMBER, /* 10203 */
    CT_VERSION_TEXT,   /* "1.2.3", and maybe more */
    CT_VERSION_BITS,   /* 0x1002003 */
    CT_VERSION_DIGITS, /* 10020032, whose last digit says how stable it is */
    CT_VERSION_NIBBLES /* 0x1203 */
};

/* A codec's library, or a part of one that a program may link without the rest. */
struct ct_library {
    enum ct_codec codec;
    const char *soname;
    const char *prefix;    /* of the functions that its callers are sure to import */
    bool has_common_names; /* others use them too, with any parameters */
    bool is_on_top;  /* a thin layer, which is the codec's only beside the library before it */
    bool is_binding; /* wrapped only in a file that shows none of the codec's own names */
    enum ct_version_format version_format;
};

enum ct_library_number {
#define CT_LIBRARY(constant, ...) constant,
#define CT_FUNCTION(role, name)
#include "catalog/functions.def"
#undef CT_LIBRARY
#undef CT_FUNCTION
    CT_LIBRARY_COUNT
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): some are C++'s names */
enum ct_function {
#define CT_LIBRARY(...)
#define CT_FUNCTION(role, name) CT_FUNCTION_##name,
#include "catalog/functions.def"
#undef CT_LIBRARY
#undef CT_FUNCTION
    CT_FUNCTION_COUNT
};
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

struct ct_function_info {
    const char *name;
    uint8_t length, role;
};

#pragma GCC visibility push(hidden)
extern const struct ct_library ct_libraries[CT_LIBRARY_COUNT];
/* Each library's first function, and then CT_FUNCTION_COUNT. */
extern const uint16_t ct_library_starts[CT_LIBRARY_COUNT + 1];
extern const struct ct_function_info ct_functions[CT_FUNCTION_COUNT];
#pragma GCC visibility pop

const struct ct_library *ct_library_of(enum ct_function function);
/* Whether the codec itself gives this name to a static function that is another one. */
bool ct_is_static_namesake(enum ct_function function, const char *source_file);

static inline bool ct_is_wrapped(enum ct_function function)
{
    return ct_functions[function].role <= CT_TRACKED;
}

/* Both give major * 10000 + minor * 100 + patch. The first is not for CT_VERSION_TEXT. */
unsigned ct_version_from(enum ct_version_format format, uint32_t result);
unsigned ct_parse_version(const char *text);

#endif
