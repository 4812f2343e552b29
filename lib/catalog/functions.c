#include "catalog/functions.h"

#include <string.h>

/* Counts the functions before each library. */
enum {
#define CT_LIBRARY(constant, ...) constant##_START, constant##_BEFORE = constant##_START - 1,
#define CT_FUNCTION(role, name) PLACE_OF_##name,
#include "catalog/functions.def"
#undef CT_LIBRARY
#undef CT_FUNCTION
};

#define CT_FUNCTION(role, name)
const struct ct_library ct_libraries[CT_LIBRARY_COUNT] = {
#define CT_LIBRARY(constant, number, file, start, ...)                                             \
    { .codec = (number), .soname = (file), .prefix = (start), __VA_ARGS__ },
#include "catalog/functions.def"
#undef CT_LIBRARY
};

const uint16_t ct_library_starts[CT_LIBRARY_COUNT + 1] = {
#define CT_LIBRARY(constant, ...) constant##_START,
#include "catalog/functions.def"
#undef CT_LIBRARY
    CT_FUNCTION_COUNT
};
#undef CT_FUNCTION

const struct ct_function_info ct_functions[CT_FUNCTION_COUNT] = {
#define CT_LIBRARY(...)
#define CT_FUNCTION(role, name) { #name, sizeof #name - 1, CT_##role },
#include "catalog/functions.def"
#undef CT_LIBRARY
#undef CT_FUNCTION
};

const struct ct_library *ct_library_of(enum ct_function function)
{
    size_t library = 0;
    while (ct_library_starts[library + 1] <= function)
        library++;
    return &ct_libraries[library];
}

bool ct_is_static_namesake(enum ct_function function, const char *source_file)
{
    /* Up to lz4 1.9, and in zstd's decoders for its formats before 0.5. */
    return function == CT_FUNCTION_LZ4_compress_destSize_extState || strstr(source_file, "zstd_v0");
}

static unsigned version_of(uint32_t major, uint32_t minor, uint32_t patch)
{
    return major * 10000 + minor * 100 + patch;
}

unsigned ct_version_from(enum ct_version_format format, uint32_t result)
{
    switch (format) {
    case CT_VERSION_BITS:
        return version_of(result >> 24, result >> 12 & 0xfff, result & 0xfff);
    case CT_VERSION_DIGITS:
        return version_of(result / 10000000, result / 10000 % 1000, result / 10 % 1000);
    case CT_VERSION_NIBBLES:
        return version_of(result >> 12, result >> 4 & 0xff, result & 0xf);
    default:
        return result;
    }
}

unsigned ct_parse_version(const char *text)
{
    unsigned version = 0;
    for (int part = 0; part < 3; part++) {
        unsigned number = 0;
        for (; *text >= '0' && *text <= '9'; text++)
            number = 10 * number + (unsigned)(*text - '0');
        version = 100 * version + number;
        text += *text == '.';
    }
    return version;
}
