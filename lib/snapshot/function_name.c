#include "snapshot/function_name.h"

#include <string.h>

#include "base/compiler.h"

static const char operator_word[] = "::operator";

/* An operator's symbol may be a bracket of any kind. */
static const char *end_of_operator(const char *word)
{
    const char *symbol = word + strlen(operator_word);
    return strchrnul(ct_starts_with(symbol, "()") ? symbol + 2 : symbol, '(');
}

/* The name of a template starts with its return type, which may be from any namespace. */
struct ct_substring ct_bare_name(const char *function)
{
    static const char anonymous[] = "(anonymous namespace)";
    const char *name = function;
    int nesting = 0;
    for (const char *c = function; *c; c++) {
        if (*c == '(' && ct_starts_with(c, anonymous))
            c += strlen(anonymous) - 1;
        else if (!nesting && *c == ':' && ct_starts_with(c, operator_word))
            return (struct ct_substring){ name, (size_t)(end_of_operator(c) - name) };
        else if (!nesting && *c == '(' && c > name && c[-1] != '.')
            return (struct ct_substring){ name, (size_t)(c - name) };
        else if (*c == '<' || *c == '>')
            nesting += *c == '<' ? 1 : -1;
        else if (*c == ' ' && !nesting)
            name = c + 1;
    }
    return (struct ct_substring){ function, strlen(function) };
}

static struct ct_substring without_rust_hash(struct ct_substring name)
{
    enum { HASH_SIZE = 19 };
    const char *hash = name.start + name.size - CT_MIN(name.size, HASH_SIZE);
    if (name.size > HASH_SIZE && ct_starts_with(hash, "::h") &&
        strspn(hash + 3, "0123456789abcdef") == HASH_SIZE - 3)
        name.size -= HASH_SIZE;
    return name;
}

void ct_add_short_name(struct ct_text *text, const char *function)
{
    struct ct_substring bare = without_rust_hash(ct_bare_name(function));
    int nesting = 0;
    for (size_t i = 0; i < bare.size; i++) {
        const char *c = &bare.start[i];
        if (!nesting && *c == ':' && ct_starts_with(c, operator_word)) {
            ct_text_add_bytes(text, c, bare.size - i);
            return;
        }
        /* Other brackets are part of the name: <Gz as Write>::write in Rust, or Zip.<init>. */
        nesting += *c == '<' && (nesting || (i > 0 && !strchr(".:", c[-1])));
        if (!nesting)
            ct_text_add_bytes(text, c, 1);
        nesting -= *c == '>' && nesting;
    }
}

void ct_add_frame_name(struct ct_text *text, const struct comptrace_frame *frame)
{
    if (frame->language)
        ct_text_add(text, frame->function);
    else
        ct_add_short_name(text, frame->function);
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
