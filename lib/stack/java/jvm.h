/* Finding the process's JVM, and a way into it for the calling thread. */
#ifndef CT_STACK_JAVA_JVM_H
#define CT_STACK_JAVA_JVM_H

#include <link.h>

#include "base/compiler.h"
#include "stack/java/jvmti.h"
#include "stack/language.h"

/* Call the first from a constructor, and the second for each plugin that comes later. */
void ct_jvm_look_at_loaded(void);
void ct_jvm_notice(const struct link_map *map);

/* An address in the library that has a JVM, or 0 if none has been loaded. */
extern _Atomic uintptr_t ct_jvm_address __attribute__((visibility("hidden")));

struct ct_java_call {
    struct ct_java_env env;
    size_t native_depth; /* the frames between the codec and Java */
};

enum ct_jvm_access {
    CT_JVM_OPEN,
    CT_JVM_NOT_NOW, /* Java did not make this call, or not in a way that lets us ask */
    CT_JVM_NEVER
};

enum ct_jvm_access ct_jvm_access(const struct ct_stack *native, struct ct_java_call *call);

#endif
