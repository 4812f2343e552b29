#include "stack/java/method_names.h"

#include <string.h>

#include "base/compiler.h"

struct name {
    char *bytes;
    size_t size;
    bool is_full;
};

static void add_whole(struct name *name, const void *bytes, size_t size)
{
    name->is_full |= size > CT_JAVA_NAME_LIMIT - name->size;
    if (!name->is_full) {
        memcpy(name->bytes + name->size, bytes, size);
        name->size += size;
    }
}

/* The ten bits of a surrogate whose second byte starts with `kind`, or -1. */
static int surrogate_at(const uint8_t *at, const uint8_t *end, unsigned kind)
{
    return end - at >= 3 && at[0] == 0xed && (at[1] & 0xf0) == kind
               ? (at[1] & 0x0f) << 6 | (at[2] & 0x3f)
               : -1;
}

/* Modified UTF-8 has two bytes for NUL, and two surrogates for a character past U+FFFF. */
static void add_text(struct name *name, const char *text, size_t size, char in_place_of_slash)
{
    static const char replacement[] = "\xef\xbf\xbd";
    for (const uint8_t *at = (const uint8_t *)text, *end = at + size; at < end;) {
        size_t length = CT_MIN(*at >= 0xe0 ? 3U : *at >= 0xc0 ? 2U : 1U, (size_t)(end - at));
        int high = surrogate_at(at, end, 0xa0), low = surrogate_at(at + length, end, 0xb0);
        if (high >= 0 && low >= 0) {
            int code = 0x10000 + (high << 10 | low);
            const uint8_t bytes[] = { (uint8_t)(0xf0 | code >> 18),
                                      (uint8_t)(0x80 | (code >> 12 & 0x3f)),
                                      (uint8_t)(0x80 | (code >> 6 & 0x3f)),
                                      (uint8_t)(0x80 | (code & 0x3f)) };
            add_whole(name, bytes, sizeof bytes);
            length *= 2;
        } else if (high >= 0 || surrogate_at(at, end, 0xb0) >= 0 || *at == 0xc0) {
            add_whole(name, replacement, sizeof replacement - 1);
        } else {
            add_whole(name, *at == '/' ? (const void *)&in_place_of_slash : at, length);
        }
        at += length;
    }
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static size_t before_digits(const char *text, size_t size)
{
    while (size && is_digit(text[size - 1]))
        size--;
    return size;
}

static bool ends_with(const char *text, size_t size, const char *end)
{
    return size >= strlen(end) && memcmp(text + size - strlen(end), end, strlen(end)) == 0;
}

/* A hidden class ends in a dot and an address; before Java 15, in a slash and a number. */
static size_t without_address(const char *class_name)
{
    size_t size = strcspn(class_name, ".;"), stem = before_digits(class_name, size);
    return stem < size && ends_with(class_name, stem, "/") ? stem - 1 : size;
}

/* The JVM numbers these in the order in which it happens to make them. */
static size_t without_serial_number(const char *name, size_t size)
{
    static const char *const numbered[] = { "$Proxy", "jdk/proxy", "/GeneratedMethodAccessor",
                                            "/GeneratedConstructorAccessor",
                                            "/GeneratedSerializationConstructorAccessor" };
    size_t stem = before_digits(name, size);
    for (size_t i = 0; i < CT_COUNT(numbered); i++)
        if (ends_with(name, stem, numbered[i]))
            return stem;
    return size;
}

void ct_java_spell_names(struct ct_java_names *names, const char *class_signature,
                         const char *method, const char *source)
{
    const char *class_name = class_signature + (*class_signature == 'L');
    size_t size = without_serial_number(class_name, without_address(class_name));
    const char *slash = memrchr(class_name, '/', size), *rest = slash ? slash : class_name;
    size_t package_size = (size_t)(rest - class_name);

    struct name function = { .bytes = names->bytes };
    add_text(&function, class_name, without_serial_number(class_name, package_size), '.');
    add_text(&function, rest, size - package_size, '.');
    add_whole(&function, ".", 1);
    add_text(&function, method, strlen(method), '/');

    struct name file = { .bytes = names->bytes + function.size };
    if (source) {
        /* Some compilers give a whole path. */
        if (slash && !strchr(source, '/'))
            add_text(&file, class_name, package_size + 1, '/');
        add_text(&file, source, strlen(source), '/');
    }
    names->function_size = (uint16_t)function.size;
    names->file_size = (uint16_t)file.size;
}

/*
 * The classes behind lambdas and method handles, which Java's own traces hide too. They come and go
 * as code warms up. They are not told by name, since Java 11 draws an identity hash to spell it,
 * which would change the hashes that the host gets later.
 */
static bool is_glue(ct_jvmti *jvmti, ct_java_reference owner, const char *source)
{
    int32_t modifiers = 0;
    return source ? strchr(source, '$') && !strchr(source, '.')
                  : !(*jvmti)->get_class_modifiers(jvmti, owner, &modifiers) &&
                        modifiers & CT_JAVA_SYNTHETIC;
}

/* Java's own traces hide these by an annotation, which JVMTI does not show. */
static bool is_hidden(const struct ct_java_names *names)
{
    static const char *const hidden[] = { "java.lang.Thread.runWith",
                                          "java.lang.VirtualThread.runWith",
                                          "jdk.internal.foreign.abi.DowncallStub.invoke" };
    for (size_t i = 0; i < CT_COUNT(hidden); i++)
        if (names->function_size == strlen(hidden[i]) &&
            memcmp(names->bytes, hidden[i], names->function_size) == 0)
            return true;
    return false;
}

bool ct_java_ask_names(struct ct_java_env env, ct_java_method method, bool has_lines,
                       struct ct_java_names *names)
{
    ct_jvmti *jvmti = env.jvmti;
    ct_java_reference owner;
    if ((*jvmti)->get_method_declaring_class(jvmti, method, &owner))
        return false;
    char *source = NULL, *class_signature = NULL, *method_name = NULL;
    (*jvmti)->get_source_file_name(jvmti, owner, &source);
    names->function_size = names->file_size = 0;
    bool is_known = !has_lines && is_glue(jvmti, owner, source);
    if (!is_known && !(*jvmti)->get_class_signature(jvmti, owner, &class_signature, NULL) &&
        !(*jvmti)->get_method_name(jvmti, method, &method_name, NULL, NULL)) {
        ct_java_spell_names(names, class_signature, method_name, source);
        if (is_hidden(names))
            names->function_size = names->file_size = 0;
        is_known = true;
    }
    (*jvmti)->deallocate(jvmti, source);
    (*jvmti)->deallocate(jvmti, class_signature);
    (*jvmti)->deallocate(jvmti, method_name);
    ct_java_release(env, owner);
    return is_known;
}
