/*
 * Defines a wrapper, for both ways of linking. In libcomptrace.so it has the codec's own name, and
 * looks for the real function at run time. In the archive it is __wrap_NAME, for `ld --wrap`.
 *
 *     CT_WRAPPER(library, size_t, failure, name, (void *dst, size_t size), (dst, size), enter)
 *     {
 *         return finish(call, real(dst, size));
 *     }
 *
 * The block runs only if `enter`, an expression that ends in ct_enter, is true. Both see the
 * parameters and `call`. `failure` is the result when there is no real function.
 */
#ifndef CT_CODEC_WRAP_H
#define CT_CODEC_WRAP_H

#include "codec/resolve.h"

#define CT_UNWRAP(...) __VA_ARGS__

#ifdef CT_ARCHIVE

/* Not hidden: the linker also wraps the references of shared libraries, and rejects those then. */
#define CT_DECLARE_WRAPPER(library, name)                                                          \
    __attribute__((visibility("protected"))) __typeof__(name) ct_wrap_##name __asm__(              \
        "__wrap_" #name);                                                                          \
    __typeof__(name) ct_real_##name __asm__("__real_" #name)
#define CT_KNOWN_REAL(name) (&ct_real_##name)
#define CT_FIND_REAL(name, caller) CT_KNOWN_REAL(name)

/* An unwrapped function of the same copy of the codec as `sibling`. */
#define CT_DECLARE_HELPER(library, name) extern const struct ct_library library
#define CT_HELPER(name, sibling) ((void)(sibling), &(name))

#else

#define CT_DECLARE_HELPER(owner, function)                                                         \
    static struct ct_symbol symbol_##function = { .name = #function, .library = &(owner) }
#define CT_HELPER(name, sibling) ((__typeof__(&(name)))ct_resolve_beside(&symbol_##name, sibling))

#define CT_DECLARE_WRAPPER(library, name)                                                          \
    CT_EXPORT __typeof__(name) ct_wrap_##name __asm__(#name);                                      \
    CT_DECLARE_HELPER(library, name)
#define CT_KNOWN_REAL(name) ((__typeof__(&(name)))CT_LOAD(symbol_##name.global))
#define CT_FIND_REAL(name, caller) ((__typeof__(&(name)))ct_resolve(&symbol_##name, caller))

#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): types and argument lists */
#define CT_WRAPPER(library, type, failure, name, parameters, arguments, enter)                     \
    CT_DECLARE_WRAPPER(library, name);                                                             \
    static inline type watch_##name(struct ct_call *call, __typeof__(name) *real,                  \
                                    CT_UNWRAP parameters);                                         \
    static CT_NOINLINE type enter_##name(CT_UNWRAP parameters, uintptr_t caller)                   \
    {                                                                                              \
        static const char function[] = #name;                                                      \
        __typeof__(name) *real = CT_KNOWN_REAL(name);                                              \
        if (CT_UNLIKELY(!real) && !(real = CT_FIND_REAL(name, caller)))                            \
            return failure;                                                                        \
        struct ct_call call[1];                                                                    \
        call->caller = caller;                                                                     \
        call->frame = CT_FRAME();                                                                  \
        call->function = function;                                                                 \
        call->real = (uintptr_t)real;                                                              \
        return (enter) ? watch_##name(call, real, CT_UNWRAP arguments) : real arguments;           \
    }                                                                                              \
    CT_NOINLINE type ct_wrap_##name parameters                                                     \
    {                                                                                              \
        __typeof__(name) *real = CT_KNOWN_REAL(name);                                              \
        if (CT_LIKELY(ct_is_off() && real))                                                        \
            return real arguments;                                                                 \
        return enter_##name(CT_UNWRAP arguments, CT_CALLER());                                     \
    }                                                                                              \
    static inline type watch_##name(struct ct_call *call, __typeof__(name) *real,                  \
                                    CT_UNWRAP parameters)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
