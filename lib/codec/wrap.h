/*
 * What a codec's file uses to define its wrappers, for either door:
 *
 *     CT_WRAPPER(library, size_t, failure, name, (void *dst, size_t size), (dst, size), enter)
 *     {
 *         return finish(entry, real(dst, size));
 *     }
 *
 * The block runs only if `enter`, an expression that ends in ct_enter, is true. Both see the
 * parameters and `entry`. The block also has `call`, which may be NULL if `enter` said that the
 * call is small: see call/fast_path.h. `failure` is the result when there is no real function.
 *
 * CT_TRACKER has no `enter`. It is for the functions that set up a context: their block runs even
 * while we are off, since the context may still be in use when we are switched on.
 *
 * CT_OPTIONAL(name) goes before the wrapper of a function that some versions of the codec lack.
 * CT_DECLARE_HELPER(library, name) declares a function that wrappers call through CT_HELPER.
 *
 * These are macros because each wrapper has its function's own signature.
 */
#ifndef CT_CODEC_WRAP_H
#define CT_CODEC_WRAP_H

#include "call/fast_path.h"
#include "codec/conversions.h"

#ifdef CT_ARCHIVE
#include "codec/door_ld_wrap.h"
#else
#include "codec/door_exported.h"
#endif

/* Takes the parentheses off a list. */
#define CT_LIST(...) __VA_ARGS__

/* The function, in the copy of the codec that holds the function `sibling`, or NULL. */
#define CT_HELPER(function, sibling)                                                               \
    ((__typeof__(&(function)))ct_door_find_helper(&symbol_##function, sibling))

#define CT_BLOCK(type, function, parameters)                                                       \
    static CT_INLINE type block_##function(__attribute__((unused)) struct ct_wrapper_entry *entry, \
                                           __attribute__((unused)) struct ct_call *call,           \
                                           __typeof__(function) *real, CT_LIST parameters)

#define CT_FULL_PATH(library, type, failure, function, parameters, arguments, enter)               \
    static const char name_of_##function[] = #function;                                            \
    CT_BLOCK(type, function, parameters);                                                          \
    static CT_NOINLINE type full_##function(CT_LIST parameters, uintptr_t caller)                  \
    {                                                                                              \
        struct ct_call call[1];                                                                    \
        call->real = ct_door_find_real(&symbol_##function, caller);                                \
        __typeof__(function) *real = (__typeof__(function) *)call->real;                           \
        if (CT_UNLIKELY(!real))                                                                    \
            return failure;                                                                        \
        call->origin = (struct ct_call_origin){ caller, CT_STACK_POINTER(), name_of_##function };  \
        call->ask_version = (library).ask_version;                                                 \
        struct ct_wrapper_entry entry[1] = { { .call = call } };                                   \
        return (enter) ? block_##function(entry, call, real, CT_LIST arguments) : real arguments;  \
    }

/* `may_clash` is 1 for a name like `compress`: see name_clash.c. */
#define CT_CHECKED_WRAPPER(may_clash, library, type, failure, function, parameters, arguments,     \
                           enter)                                                                  \
    CT_DECLARE_WRAPPER(library, function, 1, may_clash);                                           \
    CT_FULL_PATH(library, type, failure, function, parameters, arguments, enter)                   \
    static CT_FAST_PATH type fast_##function(CT_LIST parameters, uintptr_t caller)                 \
    {                                                                                              \
        __typeof__(function) *real =                                                               \
            (__typeof__(function) *)ct_door_known_real(&symbol_##function);                        \
        struct ct_wrapper_entry entry[1] = { { .origin = { caller, CT_STACK_POINTER(),             \
                                                           name_of_##function } } };               \
        if (CT_LIKELY(real && (enter)))                                                            \
            return block_##function(entry, NULL, real, CT_LIST arguments);                         \
        return entry->is_nested ? real arguments : full_##function(CT_LIST arguments, caller);     \
    }                                                                                              \
    CT_NOINLINE type ct_wrap_##function parameters                                                 \
    {                                                                                              \
        return CT_LIKELY(ct_door_bypasses(&symbol_##function))                                     \
                   ? ((__typeof__(function) *)ct_door_known_real(&symbol_##function))arguments     \
                   : fast_##function(CT_LIST arguments, CT_CALLER());                              \
    }                                                                                              \
    CT_BLOCK(type, function, parameters)

#define CT_WRAPPER(...) CT_CHECKED_WRAPPER(0, __VA_ARGS__)

#define CT_TRACKER(library, type, failure, function, parameters, arguments)                        \
    CT_DECLARE_WRAPPER(library, function, 0, 0);                                                   \
    CT_FULL_PATH(library, type, failure, function, parameters, arguments, true)                    \
    CT_NOINLINE type ct_wrap_##function parameters                                                 \
    {                                                                                              \
        return full_##function(CT_LIST arguments, CT_CALLER());                                    \
    }                                                                                              \
    CT_BLOCK(type, function, parameters)

#endif
