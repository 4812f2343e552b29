/*
 * What a codec's file uses to define its wrappers, for every door:
 *
 *     CT_WRAPPER(ask_version, size_t, failure, name, (void *dst, size_t size), (dst, size), enter)
 *     {
 *         return finish(entry, real(dst, size));
 *     }
 *
 * The block runs only if `enter`, an expression that ends in ct_enter, is true. Both see the
 * parameters and `entry`. The block also has `call`, which may be NULL if `enter` said that the
 * call is small: see call/fast_path.h. `failure` is the result when there is no real function.
 * `ask_version` is as in struct ct_call. No parameter may be a floating-point number.
 *
 * CT_TRACKER has no `enter`. It is for the functions that set up a context: their block runs even
 * while we are off, since the context may still be in use when we are switched on.
 *
 * CT_FREEING and CT_DIGESTING have no block, and only time their functions for call/setup.h. The
 * second finds the dictionary in the parameters `bytes` and `size`, and under `record` it then
 * evaluates `remember`. CT_REMEMBERING does only that. Both expressions see the `result`.
 *
 * CT_OPTIONAL(name) goes before the wrapper of a function that some versions of the codec lack.
 * CT_DECLARE_HELPER(name) declares a function that wrappers call through CT_HELPER.
 * Each of these functions has a row in catalog/functions.def.
 *
 * These are macros because each wrapper has its function's own signature.
 */
#ifndef CT_CODEC_WRAP_H
#define CT_CODEC_WRAP_H

#include "call/fast_path.h"
#include "call/setup.h"
#include "call/supplements.h"
#include "catalog/functions.h"
#include "codec/conversions.h"

#ifdef CT_ARCHIVE
#include "codec/door_ld_wrap.h"
#else
#include "codec/door_shared.h"
#endif

/* Takes the parentheses off a list. */
#define CT_LIST(...) __VA_ARGS__

/* The function, in the copy of the codec that holds the function `sibling`, or NULL. */
#define CT_HELPER(function, sibling) ((__typeof__(&(function)))CT_DOOR_HELPER(function, sibling))

/* Defines an `ask_version` for a codec whose version function returns text. */
#define CT_VERSION_FROM_TEXT(asker, function)                                                      \
    static inline unsigned asker(uintptr_t sibling)                                                \
    {                                                                                              \
        __typeof__(&(function)) ask = CT_HELPER(function, sibling);                                \
        return ask ? ct_parse_version(ask()) : 0;                                                  \
    }

#define CT_BLOCK(type, function, parameters)                                                       \
    static CT_INLINE type block_##function(__attribute__((unused)) struct ct_wrapper_entry *entry, \
                                           __attribute__((unused)) struct ct_call *call,           \
                                           type_of_##function *real, CT_LIST parameters)

#define CT_FULL_PATH(version, type, failure, function, parameters, arguments, enter)               \
    typedef type type_of_##function parameters;                                                    \
    CT_BLOCK(type, function, parameters);                                                          \
    static CT_NOINLINE type full_##function(CT_LIST parameters,                                    \
                                            uintptr_t caller CT_DOOR_PARAMETER)                    \
    {                                                                                              \
        __attribute__((cleanup(ct_call_cleanup))) struct ct_call call[1];                          \
        call->is_nested = call->has_supplements = false;                                           \
        type_of_##function *real = (type_of_##function *)CT_DOOR_REAL(function);                   \
        if (CT_UNLIKELY(!real))                                                                    \
            return failure;                                                                        \
        call->origin =                                                                             \
            (struct ct_call_origin){ caller, CT_STACK_POINTER(), (uintptr_t)real, #function,       \
                                     ct_door_patched_file((uintptr_t)real) };                      \
        call->ask_version = version;                                                               \
        struct ct_wrapper_entry entry[1] = { { .call = call } };                                   \
        return (enter) ? block_##function(entry, call, real, CT_LIST arguments) : real arguments;  \
    }

#define CT_WRAPPER(version, type, failure, function, parameters, arguments, enter)                 \
    CT_DECLARE_WRAPPER(function, CT_COUNTED, type, (CT_LIST parameters CT_DOOR_PARAMETER));        \
    CT_FULL_PATH(version, type, failure, function, parameters, arguments, enter)                   \
    CT_DOOR_WITHOUT_REAL(type, function, parameters, arguments)                                    \
    CT_BESIDE_DOOR(function)                                                                       \
    static CT_NOINLINE type nested_or_full_##function(CT_LIST parameters,                          \
                                                      uintptr_t caller CT_DOOR_PARAMETER)          \
    {                                                                                              \
        type_of_##function *real = (type_of_##function *)CT_DOOR_REAL(function);                   \
        struct ct_wrapper_entry entry[1] = {                                                       \
            { .origin = { caller, CT_STACK_POINTER(), (uintptr_t)real }, .asks_if_nested = true }  \
        };                                                                                         \
        if (CT_DOOR_HAS_REAL(real))                                                                \
            (void)(enter);                                                                         \
        return entry->is_nested ? real arguments                                                   \
                                : full_##function(CT_LIST arguments, caller CT_DOOR_ARGUMENT);     \
    }                                                                                              \
    static CT_FAST_PATH type fast_##function(CT_LIST parameters,                                   \
                                             uintptr_t caller CT_DOOR_PARAMETER)                   \
    {                                                                                              \
        type_of_##function *real = (type_of_##function *)CT_DOOR_REAL(function);                   \
        struct ct_wrapper_entry entry[1] = { { .origin = { 0, CT_STACK_POINTER(),                  \
                                                           (uintptr_t)real } } };                  \
        if (CT_LIKELY(CT_DOOR_HAS_REAL(real) && (enter)))                                          \
            return block_##function(entry, NULL, real, CT_LIST arguments);                         \
        return nested_or_full_##function(CT_LIST arguments,                                        \
                                         CT_FAST_PATH_CALLER(caller) CT_DOOR_ARGUMENT);            \
    }                                                                                              \
    CT_BESIDE_DOOR(function)                                                                       \
    CT_NOINLINE type ct_wrap_##function(CT_LIST parameters CT_DOOR_PARAMETER)                      \
    {                                                                                              \
        CT_DOOR_LIST(function);                                                                    \
        return CT_LIKELY(CT_DOOR_BYPASSES(function))                                               \
                   ? ((type_of_##function *)CT_DOOR_REAL(function))arguments                       \
                   : fast_##function(CT_LIST arguments, CT_CALLER() CT_DOOR_ARGUMENT);             \
    }                                                                                              \
    CT_BLOCK(type, function, parameters)

#define CT_TRACKER(version, type, failure, function, parameters, arguments)                        \
    CT_DECLARE_WRAPPER(function, CT_TRACKED, type, (CT_LIST parameters CT_DOOR_PARAMETER));        \
    CT_FULL_PATH(version, type, failure, function, parameters, arguments, true)                    \
    CT_NOINLINE type ct_wrap_##function(CT_LIST parameters CT_DOOR_PARAMETER)                      \
    {                                                                                              \
        return full_##function(CT_LIST arguments, CT_CALLER() CT_DOOR_ARGUMENT);                   \
    }                                                                                              \
    CT_BLOCK(type, function, parameters)

#define CT_SETUP(type, failure, function, parameters, arguments, begin, end)                       \
    CT_WRAPPER(NULL, type, failure, function, parameters, arguments, entry->call)                  \
    {                                                                                              \
        struct ct_setup setup = begin;                                                             \
        type result = real arguments;                                                              \
        end;                                                                                       \
        return result;                                                                             \
    }

#define CT_FREEING(codec, direction, function, type)                                               \
    CT_SETUP(size_t, 0, function, (type * object), (object),                                       \
             ct_setup_begin(codec, CT_STACK_POINTER()), ct_setup_end(&setup, direction, NULL))

#define CT_DIGESTING(codec, direction, digestion, type, failure, function, parameters, arguments,  \
                     remember)                                                                     \
    CT_SETUP(                                                                                      \
        type, failure, function, parameters, arguments,                                            \
        ct_setup_begin_dictionary(codec, CT_STACK_POINTER(), (struct ct_bytes){ bytes, size }),    \
        ct_setup_end_dictionary(&setup, direction, digestion);                                     \
        if (ct_is_being_recorded())(remember))

/* Unless we are being recorded, the call goes straight on, as a nested one does. */
static CT_INLINE bool ct_enter_if_recorded(struct ct_wrapper_entry *entry)
{
    entry->is_nested = !ct_is_being_recorded();
    return entry->call && !entry->is_nested;
}

#define CT_REMEMBERING(type, failure, function, parameters, arguments, remember)                   \
    CT_WRAPPER(NULL, type, failure, function, parameters, arguments, ct_enter_if_recorded(entry))  \
    {                                                                                              \
        type result = real arguments;                                                              \
        (remember);                                                                                \
        return result;                                                                             \
    }

#endif
