/*
 * Whether HotSpot can bear a JVMTI call from the calling thread. JVMTI trusts its caller to be in
 * an ordinary native method, so this reads the JVM's own records first.
 */
#ifndef CT_STACK_JAVA_HOTSPOT_H
#define CT_STACK_JAVA_HOTSPOT_H

#include "loader/object.h"
#include "stack/java/jvmti.h"

/* What stays the same for the life of a JVM. */
struct ct_hotspot {
    bool is_usable; /* if not, the rest may be missing */
    bool hides_critical_natives;
    ct_java_vm *vm;
    struct ct_range code_cache;
    size_t stack_guard;
    int32_t in_native; /* the state of a thread in a native method */
    struct {
        ptrdiff_t jni, state, os_thread, stack_base, stack_size;
    } in_thread;
    ptrdiff_t id_in_os_thread;
};

/* False if it is too early to tell, or the calling thread is not one of the JVM's. */
bool ct_hotspot_describe(const struct link_map *jvm, struct ct_hotspot *hotspot);

/* The calling thread's JNI if it may enter the JVM now, or else NULL. */
ct_jni *ct_hotspot_native_thread(const struct ct_hotspot *hotspot);

/* Whether any loaded file has a critical native. Looks at every symbol, under the loader's lock. */
bool ct_hotspot_find_critical_natives(void);

#endif
