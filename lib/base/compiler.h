/* Attributes and one-liners that every part uses. */
#ifndef CT_BASE_COMPILER_H
#define CT_BASE_COMPILER_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define CT_EXPORT __attribute__((visibility("default")))
#define CT_NOINLINE __attribute__((noinline))
#define CT_INLINE inline __attribute__((always_inline))
#define CT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CT_MAX(a, b) ((a) > (b) ? (a) : (b))

/*
 * A sample comes milliseconds after the last, with cold caches, and costs over ten times what it
 * does in a loop. So its code lies together, and large tables lie apart from the small variables.
 */
#define CT_HOT __attribute__((hot))
/* What unsampled calls read lies together too, since the codec has often emptied the caches. */
#define CT_HOT_DATA __attribute__((section(".data.hot")))
#define CT_TABLE __attribute__((section(".bss.table")))

/* The other TLS models may call malloc on a thread's first access. */
#define CT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* For functions that read the host's memory where a sanitizer would object. */
#define CT_UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

#define CT_CALLER() ((uintptr_t)__builtin_return_address(0))
/* Lower in a deeper call. Unlike the frame address, it costs no frame pointer. */
#define CT_STACK_POINTER() ((uintptr_t)__builtin_dwarf_cfa())

/* Relaxed atomics. Any stronger order is spelled out where it is needed. */
#define CT_LOAD(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define CT_STORE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)
#define CT_ADD(object, value) atomic_fetch_add_explicit(&(object), value, memory_order_relaxed)

typedef _Atomic uint64_t ct_word;

#endif
