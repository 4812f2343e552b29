#include "loader/patching/names.h"

#include <string.h>

#include "base/compiler.h"
#include "base/text.h"

/* A program has up to a million symbols, so each is looked up once, by how it ends. */
enum { ENDING = 7, SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };
_Static_assert(CT_FUNCTION_COUNT < SLOTS / 4, "most symbols meet an empty slot");

static const char nested[] = "_ZN";

static size_t slot_for(const char *name, size_t length)
{
    uint64_t ending = 0;
    memcpy(&ending, name + length - ENDING, ENDING);
    return ending * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
}

/* Each slot holds a function plus one. */
static const uint16_t *functions_by_ending(void)
{
    static uint16_t slots[SLOTS];
    static bool is_filled;
    for (uint16_t function = 0; !is_filled && function < CT_FUNCTION_COUNT; function++) {
        size_t slot = slot_for(ct_functions[function].name, ct_functions[function].length);
        while (slots[slot])
            slot = (slot + 1) % SLOTS;
        slots[slot] = function + 1;
    }
    is_filled = true;
    return slots;
}

/* The longest wins, so that ZSTD_compress is not zlib's compress. Returns its length, or 0. */
static size_t match_ending(const char *symbol, size_t length, enum ct_function *function)
{
    const uint16_t *slots = functions_by_ending();
    size_t longest = 0;
    if (length < ENDING)
        return 0;
    for (size_t slot = slot_for(symbol, length); slots[slot]; slot = (slot + 1) % SLOTS) {
        const struct ct_function_info *info = &ct_functions[slots[slot] - 1];
        if (info->length > longest && info->length <= length &&
            memcmp(symbol + length - info->length, info->name, info->length) == 0) {
            longest = info->length;
            *function = (enum ct_function)(slots[slot] - 1);
        }
    }
    return longest;
}

/* One name in a mangled one, as in 4zstd. */
struct component {
    const char *start;
    size_t length;
};

static bool read_component(const char **at, const char *end, struct component *component)
{
    const char *digit = *at + (**at == 'L'); /* which marks a static function */
    size_t length = 0;
    for (; *digit >= '0' && *digit <= '9' && length < CT_PREFIX_SIZE; digit++)
        length = 10 * length + (size_t)(*digit - '0');
    if (!length || length >= (size_t)(end - digit))
        return false;
    *component = (struct component){ digit, length };
    *at = digit + length;
    return true;
}

/* Of the components that start before `stop`. */
static bool spell_namespaces(const char *symbol, const char *stop, const char *end,
                             struct ct_text *prefix)
{
    struct component component;
    for (const char *at = symbol + strlen(nested);
         read_component(&at, end, &component) && component.start < stop;) {
        ct_text_add_bytes(prefix, component.start, component.length);
        ct_text_add(prefix, "::");
    }
    return !prefix->overflowed;
}

/* A C++ codec, whose namespace may have a prefix. All the rest must match, the parameters too. */
static bool match_mangled(const char *symbol, struct component space, struct ct_name *name)
{
    char usual[2 * CT_PREFIX_SIZE];
    const char *rest = space.start + space.length;
    for (const struct ct_library *library = ct_libraries; library < ct_libraries + CT_LIBRARY_COUNT;
         library++) {
        struct component own;
        const char *at = library->prefix;
        if (at[0] != nested[0] || strncmp(at, nested, strlen(nested)) != 0 ||
            !(at += strlen(nested), read_component(&at, at + CT_PREFIX_SIZE, &own)) ||
            space.length < own.length || memcmp(rest - own.length, own.start, own.length) != 0)
            continue;
        struct ct_text text = ct_text_over(usual, sizeof usual);
        ct_text_add(&text, library->prefix);
        ct_text_add_bytes(&text, rest, strcspn(rest, ".@"));
        if (match_ending(usual, text.length, &name->function) != text.length)
            continue;
        text = ct_text_over(name->prefix, sizeof name->prefix);
        return space.length == own.length || spell_namespaces(symbol, rest, rest + 1, &text);
    }
    return false;
}

/* A class that zlib was ported to has members of the same names, and is itself the stream. */
static bool has_fitting_parameters(enum ct_function function, const char *parameters)
{
    const struct ct_library *library = ct_library_of(function);
    return !library->has_common_names || library->is_on_top || !ct_is_wrapped(function) ||
           strstr(parameters, "stream");
}

static bool match_in_namespace(const char *symbol, size_t room, struct ct_name *name)
{
    const char *at = symbol + strlen(nested), *end = symbol + room;
    struct component first, last;
    if (!read_component(&at, end, &first))
        return false;
    if (match_mangled(symbol, first, name))
        return true;
    for (last = first; read_component(&at, end, &last);)
        continue;
    struct ct_text prefix = ct_text_over(name->prefix, sizeof name->prefix);
    return *at == 'E' && match_ending(last.start, last.length, &name->function) == last.length &&
           has_fitting_parameters(name->function, at) &&
           spell_namespaces(symbol, last.start, end, &prefix);
}

static bool match_with_prefix(const char *symbol, struct ct_name *name)
{
    size_t length = strcspn(symbol, ".@"), known = match_ending(symbol, length, &name->function);
    if (!known)
        return false;
    struct ct_text prefix = ct_text_over(name->prefix, sizeof name->prefix);
    ct_text_add_bytes(&prefix, symbol, length - known);
    return !prefix.overflowed;
}

bool ct_recognise_name(const char *symbol, size_t room, struct ct_name *name)
{
    bool is_mangled = symbol[0] == '_' && symbol[1] == 'Z';
    if (is_mangled ? symbol[2] != 'N' || !match_in_namespace(symbol, room, name)
                   : !match_with_prefix(symbol, name))
        return false;
    const char *suffix = symbol + strcspn(symbol, ".@");
    name->kind = *suffix != '.'                                   ? CT_WHOLE_FUNCTION
                 : strncmp(suffix, ".cold", strlen(".cold")) == 0 ? CT_COLD_PART
                                                                  : CT_CLONE;
    /* An old symbol version is reached by old programs only, and an alias adds nothing. */
    return !(suffix[0] == '@' && suffix[1] != '@') && strcmp(suffix, ".localalias") != 0;
}
