#include "snapshot/function_name.h"

#include <string.h>

#include "base/compiler.h"

static const char operator_word[] = "operator";

static bool is_operator(const char *function, const char *c)
{
    if (*c != 'o' || (c > function && c[-1] != ':' && c[-1] != ' ') ||
        !ct_starts_with(c, operator_word))
        return false;
    char next = c[strlen(operator_word)];
    return next && strchr(" ()[<>=!+-*/%^&|~,\"", next);
}

/* An operator's symbol may be a bracket of any kind. Template arguments may follow it. */
static const char *end_of_operator(const char *word)
{
    const char *symbol = word + strlen(operator_word);
    if (ct_starts_with(symbol, "()"))
        return symbol + 2;
    return symbol + (*symbol == '<' ? strspn(symbol, "<=>") : strcspn(symbol, "<("));
}

/* These two return the closing bracket, or else the last character. */
static const char *end_of_parentheses(const char *c)
{
    for (int nesting = 0; (nesting += (*c == '(') - (*c == ')')) && c[1];)
        c++;
    return c;
}

static const char *end_of_arguments(const char *c)
{
    for (int nesting = 1; nesting && c[1];) {
        if (*++c == '(') {
            c = end_of_parentheses(c);
            /* A comparison or a shift, as in (N)<(8). */
            size_t symbol = strspn(c + 1, "<=");
            c += c[1 + symbol] == '(' ? symbol : 0;
        } else {
            nesting += (*c == '<') - (*c == '>' && c[-1] != '-');
        }
    }
    return c;
}

/* The name of a template starts with its return type, which may be from any namespace. */
struct ct_substring ct_bare_name(const char *function)
{
    const char *name = function;
    for (const char *c = function; *c; c++) {
        if (is_operator(function, c))
            return (struct ct_substring){ name, (size_t)(end_of_operator(c) - name) };
        if (*c == '(' && (c == name || ct_starts_with(c, "(anonymous namespace)") ||
                          ct_starts_with(name, "decltype(")))
            c = end_of_parentheses(c);
        else if (*c == '(' && c[-1] != '.')
            return (struct ct_substring){ name, (size_t)(c - name) };
        else if (*c == '<')
            c = end_of_arguments(c);
        else if (*c == ' ')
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
    const char *end = bare.start + bare.size;
    for (const char *c = bare.start; c < end; c++) {
        if (is_operator(bare.start, c)) {
            ct_text_add_bytes(text, c, (size_t)(end - c));
            return;
        }
        /* Other brackets are part of the name: <Gz as Write>::write in Rust, or Zip.<init>. */
        if (*c == '<' && c > bare.start && !strchr(".:", c[-1]))
            c = end_of_arguments(c);
        else if (*c == '[' && ct_starts_with(c, "[abi:") && strchr(c, ']'))
            c = strchr(c, ']');
        else
            ct_text_add_bytes(text, c, 1);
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
