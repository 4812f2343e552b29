#include "snapshot/function_name.h"

#include <string.h>

#include "base/text.h"

/* The name of a template starts with its return type, which may be from any namespace. */
struct ct_substring ct_bare_name(const char *function)
{
    static const char anonymous[] = "(anonymous namespace)";
    const char *name = function;
    int nesting = 0;
    for (const char *c = function; *c; c++) {
        if (*c == '(' && ct_starts_with(c, anonymous))
            c += strlen(anonymous) - 1;
        else if (!nesting && *c == ':' && ct_starts_with(c, ":operator"))
            return (struct ct_substring){ name, strlen(name) }; /* its symbol may be a bracket */
        else if (!nesting && *c == '(' && c > name && c[-1] != '.')
            return (struct ct_substring){ name, (size_t)(c - name) };
        else if (*c == '<' || *c == '>')
            nesting += *c == '<' ? 1 : -1;
        else if (*c == ' ' && !nesting)
            name = c + 1;
    }
    return (struct ct_substring){ function, strlen(function) };
}

/* Rust writes a trait's method as <flate2::Gz as Write>::write, or escaped: _$LT$flate2..Gz. */
struct ct_substring ct_namespace_of(const char *bare_name)
{
    static const char bracket[] = "_$LT$";
    const char *name =
        bare_name + (ct_starts_with(bare_name, bracket) ? strlen(bracket) : *bare_name == '<');
    size_t size = strcspn(name, ":.(<");
    bool has_one = ct_starts_with(name + size, "::") || ct_starts_with(name + size, "..");
    return (struct ct_substring){ name, has_one ? size : 0 };
}
