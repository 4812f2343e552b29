/*
 * Defines wrappers, for both ways of linking. In libcomptrace.so one has the codec's own name, and
 * looks for the real function at run time. In the archive it is __wrap_NAME, for `ld --wrap`.
 *
 *     CT_WRAPPER(library, size_t, failure, name, (void *dst, size_t size), (dst, size), enter)
 *     {
 *         return finish(entry, real(dst, size));
 *     }
 *
 * The block runs only if `enter`, an expression that ends in ct_enter, is true. Both see the
 * parameters and `entry`. The block also has `call`, which may be NULL if `enter` said that the
 * call is small: see core/quick.h. `failure` is the result when there is no real function.
 *
 * CT_TRACKER has no `enter`. It is for the functions that set up a context: their block runs even
 * while we are off, since the context may still be in use when we are switched on.
 */
#ifndef CT_CODEC_WRAP_H
#define CT_CODEC_WRAP_H

#include "call/fast_path.h"
#include "call/stream.h"
#include "codec/resolve.h"

#define CT_UNWRAP(...) __VA_ARGS__

#ifdef CT_ARCHIVE

/* Not hidden: the linker also wraps the references of shared libraries, and rejects those then. */
#define CT_DECLARE_WRAPPER(library, name)                                                          \
    __attribute__((visibility("protected"))) __typeof__(name) ct_wrap_##name __asm__(              \
        "__wrap_" #name);                                                                          \
    __typeof__(name) ct_real_##name __asm__("__real_" #name);                                      \
    __attribute__((unused)) static const char name_of_##name[] = #name
#define CT_DECLARE_GATED(library, name) CT_DECLARE_WRAPPER(library, name)
#define CT_DECLARE_COMMON_NAME(library, name) CT_DECLARE_WRAPPER(library, name)
/*
 * Goes before the wrapper of a function that some versions or builds of the codec lack. A weak
 * reference pulls nothing from an archive, so it must share a member with one that is not optional.
 */
#define CT_OPTIONAL(name)                                                                          \
    __attribute__((weak)) __typeof__(name) ct_real_##name __asm__("__real_" #name)

#define CT_KNOWN_REAL(name) (&ct_real_##name)
#define CT_FIND_REAL(name, caller) CT_KNOWN_REAL(name)
#define CT_UNLESS_OFF(name, arguments, otherwise)                                                  \
    (CT_LIKELY(ct_is_off() && CT_KNOWN_REAL(name) != NULL) ? ct_real_##name arguments : otherwise)
#define CT_BEHIND_GATE CT_NOINLINE

/* An unwrapped function of the same copy of the codec as `sibling`. */
#define CT_DECLARE_HELPER(library, name) extern __typeof__(name) name
#define CT_HELPER(name, sibling) ((void)(sibling), &(name))

#else

#define CT_DECLARE_HELPER(owner, function)                                                         \
    static const char name_of_##function[] = #function;                                            \
    __attribute__((used)) static struct ct_symbol symbol_##function = {                            \
        .gate = &ct_always_on, .name = name_of_##function, .library = &(owner)                     \
    }
#define CT_HELPER(name, sibling) ((__typeof__(&(name)))ct_resolve_beside(&symbol_##name, sibling))

#define CT_DECLARE_WRAPPER(library, name)                                                          \
    CT_EXPORT __typeof__(name) ct_wrap_##name __asm__(#name);                                      \
    CT_DECLARE_HELPER(library, name)
#define CT_OPTIONAL(name) extern __typeof__(name) name

#define CT_DECLARE_BEHIND(entry, library, name)                                                    \
    __attribute__((used)) static __typeof__(name) ct_wrap_##name;                                  \
    CT_DECLARE_HELPER(library, name);                                                              \
    __asm__(entry(#name, "symbol_" #name, "ct_wrap_" #name))
#define CT_DECLARE_GATED(library, name) CT_DECLARE_BEHIND(CT_GATE_ENTRY, library, name)
/* For a name like `compress`, which another library may use for a function of its own. */
#define CT_DECLARE_COMMON_NAME(library, name) CT_DECLARE_BEHIND(CT_ROUTE_ENTRY, library, name)

#define CT_KNOWN_REAL(name) ((__typeof__(&(name)))CT_LOAD(symbol_##name.global))
#define CT_FIND_REAL(name, caller) ((__typeof__(&(name)))ct_resolve(&symbol_##name, caller))
/* The entry in route.h has seen to that. */
#define CT_UNLESS_OFF(name, arguments, otherwise) otherwise
#define CT_BEHIND_GATE CT_INLINE

#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): types and argument lists */
#define CT_BLOCK(type, name, parameters)                                                           \
    static CT_INLINE type block_##name(__attribute__((unused)) struct ct_wrapping *entry,          \
                                       __attribute__((unused)) struct ct_call *call,               \
                                       __typeof__(name) *real, CT_UNWRAP parameters)

#define CT_FULL_PATH(library, type, failure, name, parameters, arguments, enter)                   \
    CT_BLOCK(type, name, parameters);                                                              \
    static CT_NOINLINE type fully_##name(CT_UNWRAP parameters, uintptr_t caller)                   \
    {                                                                                              \
        __typeof__(name) *real = CT_FIND_REAL(name, caller);                                       \
        if (CT_UNLIKELY(!real))                                                                    \
            return failure;                                                                        \
        struct ct_call call[1];                                                                    \
        call->origin = (struct ct_call_origin){ caller, CT_STACK_POINTER(), name_of_##name };      \
        call->real = (uintptr_t)real;                                                              \
        call->ask_version = (library).ask_version;                                                 \
        struct ct_wrapping entry[1] = { { .call = call } };                                        \
        return (enter) ? block_##name(entry, call, real, CT_UNWRAP arguments) : real arguments;    \
    }

#define CT_DEFINE_WRAPPER(library, type, failure, name, parameters, arguments, enter)              \
    CT_FULL_PATH(library, type, failure, name, parameters, arguments, enter)                       \
    static CT_BEHIND_GATE type quickly_##name(CT_UNWRAP parameters, uintptr_t caller)              \
    {                                                                                              \
        __typeof__(name) *real = CT_KNOWN_REAL(name);                                              \
        struct ct_wrapping entry[1] = { { .origin = { caller, CT_STACK_POINTER(),                  \
                                                      name_of_##name } } };                        \
        if (CT_LIKELY(real && (enter)))                                                            \
            return block_##name(entry, NULL, real, CT_UNWRAP arguments);                           \
        return entry->is_nested ? real arguments : fully_##name(CT_UNWRAP arguments, caller);      \
    }                                                                                              \
    CT_NOINLINE type ct_wrap_##name parameters                                                     \
    {                                                                                              \
        return CT_UNLESS_OFF(name, arguments, quickly_##name(CT_UNWRAP arguments, CT_CALLER()));   \
    }                                                                                              \
    CT_BLOCK(type, name, parameters)

#define CT_WRAPPER(library, type, failure, name, parameters, arguments, enter)                     \
    CT_DECLARE_GATED(library, name);                                                               \
    CT_DEFINE_WRAPPER(library, type, failure, name, parameters, arguments, enter)

#define CT_TRACKER(library, type, failure, name, parameters, arguments)                            \
    CT_DECLARE_WRAPPER(library, name);                                                             \
    CT_FULL_PATH(library, type, failure, name, parameters, arguments, true)                        \
    CT_NOINLINE type ct_wrap_##name parameters                                                     \
    {                                                                                              \
        return fully_##name(CT_UNWRAP arguments, CT_CALLER());                                     \
    }                                                                                              \
    CT_BLOCK(type, name, parameters)

/* A tracker for a function that takes nothing, and returns a new context. */
#define CT_CREATOR(library, direction, name)                                                       \
    CT_DECLARE_WRAPPER(library, name);                                                             \
    CT_NOINLINE __typeof__(name()) ct_wrap_##name(void)                                            \
    {                                                                                              \
        __typeof__(name) *real = CT_FIND_REAL(name, CT_CALLER());                                  \
        uint64_t start_ns = ct_setup_begin((library).codec, CT_STACK_POINTER());                   \
        __typeof__(name()) context = real ? real() : NULL;                                         \
        ct_setup_end(start_ns, (library).codec, direction, context);                               \
        return context;                                                                            \
    }                                                                                              \
    _Static_assert(sizeof name_of_##name, "takes the semicolon")
/* NOLINTEND(bugprone-macro-parentheses) */

/* A pointer into a buffer that may be NULL. */
static CT_INLINE const void *ct_at(const void *buffer, size_t position)
{
    return (const void *)((uintptr_t)buffer + position);
}

static CT_INLINE bool ct_is_small(uint64_t input, uint64_t capacity)
{
    return input <= CT_SMALL_INPUT && capacity <= CT_SMALL_OUTPUT;
}

static CT_INLINE struct ct_settings ct_level(int level, int window_log)
{
    return (struct ct_settings){ .level = level, .window_log = (uint8_t)window_log };
}

/* Where a stream in zlib's manner reads and writes next, and how much it may. */
struct ct_cursors {
    const void *input, *output;
    uint64_t input_left, output_left;
};

#define CT_CURSORS(stream)                                                                         \
    ((struct ct_cursors){ (stream)->next_in, (stream)->next_out, (stream)->avail_in,               \
                          (stream)->avail_out })

static inline struct ct_step ct_step_between(struct ct_cursors before, struct ct_cursors after)
{
    return (struct ct_step){ .input_start = before.input,
                             .output_start = before.output,
                             .input = (int64_t)(before.input_left - after.input_left),
                             .output = before.output_left - after.output_left,
                             .holds_output = !after.output_left };
}

/* From text that starts as "1.2.13" does. */
static inline unsigned ct_parse_version(const char *text)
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

#endif
