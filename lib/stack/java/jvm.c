#include "stack/java/jvm.h"

#include <sys/auxv.h>
#include <time.h>

#include "base/cache.h"
#include "base/syscall.h"
#include "loader/dynamic.h"
#include "stack/java/hotspot.h"
#include "stack/java/vm_structs.h"

enum { CALLER_SLOTS = 256, LONGEST_WAIT_MS = 2000 };
enum progress { NOT_BEGUN, UNDER_WAY, DONE };

_Atomic uintptr_t ct_jvm_address;
static atomic_bool is_hotspot;
static ct_word plugins_noticed;

static uintptr_t jvm_address_in(const struct link_map *map)
{
    return ct_dynamic_lookup(map, "JNI_GetCreatedJavaVMs");
}

void ct_jvm_notice(const struct link_map *map)
{
    CT_ADD(plugins_noticed, 1);
    uintptr_t address = jvm_address_in(map);
    /* Graal's compiler is a library with a JVM of another kind, which HotSpot itself loads. */
    if (address && (ct_has_vm_structs(map) || !CT_LOAD(is_hotspot))) {
        CT_STORE(is_hotspot, ct_has_vm_structs(map));
        CT_STORE(ct_jvm_address, address);
    }
}

CT_UNSANITIZED void ct_jvm_look_at_loaded(void)
{
    const struct link_map *last = ct_objects_last_permanent();
    for (const struct link_map *map = last; map; map = map->l_prev)
        ct_jvm_notice(map);
    for (const struct link_map *map = last; map && (map = ct_objects_next(map));)
        ct_jvm_notice(map);
}

/*
 * Whether generated code made the call through native code alone. The JVM calls zlib itself, with
 * its locks held. A frame in libc or the vDSO may be a signal's, which may have interrupted malloc.
 */
static bool find_generated_caller(const struct ct_stack *native, size_t *depth)
{
    const uintptr_t jvm = CT_LOAD(ct_jvm_address), vdso = getauxval(AT_SYSINFO_EHDR);
    const struct link_map *libc = ct_objects_libc();
    struct ct_object object = { 0 };
    for (*depth = 0; *depth < native->depth; ++*depth) {
        uintptr_t address = (uintptr_t)native->frames[*depth] - 1;
        if (ct_range_holds(object.range, address))
            continue;
        if (!ct_object_at(address, &object))
            return true;
        if (ct_range_holds(object.range, jvm) || ct_range_holds(object.range, vdso) ||
            object.map == libc)
            break;
    }
    return false;
}

/* Threads that come at once each work it out, and the first to finish keeps it. */
static const struct ct_hotspot *described_jvm(struct ct_hotspot *buffer)
{
    static struct ct_hotspot kept;
    static _Atomic enum progress progress;
    if (atomic_load(&progress) == DONE)
        return &kept;
    uintptr_t address = CT_LOAD(ct_jvm_address);
    struct ct_object library; /* it may have been unloaded again */
    if (!ct_object_at(address, &library) || jvm_address_in(library.map) != address)
        return NULL;
    *buffer = (struct ct_hotspot){ .is_usable = false };
    if (!ct_has_vm_structs(library.map))
        return buffer;
    if (!ct_hotspot_describe(library.map, buffer))
        return NULL;
    if (atomic_compare_exchange_strong(&progress, &(enum progress){ NOT_BEGUN }, UNDER_WAY)) {
        kept = *buffer;
        atomic_store(&progress, DONE);
    }
    return buffer;
}

/*
 * Before Java 16, only a thread's state keeps the collector off the arrays of a critical native,
 * and JVMTI would change that state. A tail call may hide such a function, so all files count.
 * Its caller is generated after its file is loaded, so one search for each caller is enough.
 */
static bool may_be_critical_native(uintptr_t caller)
{
    enum { NONE = 1, SOME };
    CT_TABLE static struct ct_cache_slot callers[CALLER_SLOTS];
    uint64_t key = ct_mix2(caller, CT_LOAD(plugins_noticed));
    uint64_t found = ct_cache_get(callers, CALLER_SLOTS, key);
    if (!found) {
        found = ct_hotspot_find_critical_natives() ? SOME : NONE;
        ct_cache_put(callers, CALLER_SLOTS, key, found);
    }
    return found == SOME;
}

static enum ct_jvm_access create_jvmti(ct_java_vm *vm, ct_jvmti **jvmti)
{
    static const uint32_t capabilities[4] = { CT_JVMTI_CAN_GET_SOURCE_FILE_NAME |
                                              CT_JVMTI_CAN_GET_LINE_NUMBERS };
    void *created = NULL;
    int32_t error = (*vm)->get_env(vm, &created, CT_JVMTI_VERSION);
    if (error)
        return error == CT_JNI_NO_SUCH_VERSION ? CT_JVM_NEVER : CT_JVM_NOT_NOW;
    *jvmti = created;
    return (**jvmti)->add_capabilities(*jvmti, capabilities) ? CT_JVM_NEVER : CT_JVM_OPEN;
}

/*
 * One environment serves all threads. From Java 21 on, making it stops them at a safepoint, so
 * those that come meanwhile lose little by waiting. A debugger may hold its maker up, hence the
 * limit.
 */
static enum ct_jvm_access open_jvmti(ct_java_vm *vm, ct_jvmti **jvmti)
{
    static _Atomic enum progress progress;
    static enum ct_jvm_access outcome;
    static ct_jvmti *shared;
    static ct_word waited_ms;
    for (enum progress seen; (seen = atomic_load(&progress)) != DONE;) {
        if (seen == NOT_BEGUN && atomic_compare_exchange_strong(&progress, &seen, UNDER_WAY)) {
            bool is_too_early = (outcome = create_jvmti(vm, &shared)) == CT_JVM_NOT_NOW;
            atomic_store(&progress, is_too_early ? NOT_BEGUN : DONE);
            if (is_too_early)
                return CT_JVM_NOT_NOW;
        } else if (CT_ADD(waited_ms, 1) < LONGEST_WAIT_MS) {
            CT_SYSCALL(SYS_nanosleep, (long)&(struct timespec){ .tv_nsec = 1000000 });
        } else {
            return CT_JVM_NOT_NOW;
        }
    }
    *jvmti = shared;
    return outcome;
}

enum ct_jvm_access ct_jvm_access(const struct ct_stack *native, struct ct_java_call *call)
{
    struct ct_hotspot buffer;
    const struct ct_hotspot *hotspot;
    if (!find_generated_caller(native, &call->native_depth) || !(hotspot = described_jvm(&buffer)))
        return CT_JVM_NOT_NOW;
    if (!hotspot->is_usable)
        return CT_JVM_NEVER;
    uintptr_t caller = (uintptr_t)native->frames[call->native_depth];
    if (!ct_range_holds(hotspot->code_cache, caller) ||
        !(call->env.jni = ct_hotspot_native_thread(hotspot)))
        return CT_JVM_NOT_NOW;
    if (hotspot->hides_critical_natives && may_be_critical_native(caller))
        return CT_JVM_NEVER;
    return open_jvmti(hotspot->vm, &call->env.jvmti);
}
