#include "stack/java/hotspot.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/compiler.h"
#include "base/os.h"
#include "base/syscall.h"
#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "stack/java/vm_structs.h"

enum {
    OLDEST_RELEASE = 11,
    LARGEST_THREAD = 16384,
    /* Three times what JVMTI was seen to take. The JVM leaves a native method 80 KiB. */
    STACK_NEEDED = 40 << 10
};

static bool is_on(const struct link_map *jvm, const char *flag)
{
    const bool *value = ct_vm_flag(jvm, flag);
    return value && *value;
}

static bool was_started_with(const struct link_map *jvm, const char *argument)
{
    char **const *arguments = ct_vm_static(jvm, "Arguments", "_jvm_args_array");
    const int *count = ct_vm_static(jvm, "Arguments", "_num_jvm_args");
    if (!arguments || !count)
        return true;
    for (int i = 0; i < *count; i++)
        if (strcmp((*arguments)[i], argument) == 0)
            return true;
    return false;
}

/*
 * In these releases GetStackTrace waits for every virtual thread that is yielding. One of those may
 * be waiting for a collection, and that for the end of the JNI critical region that we are in.
 * A collector that pins arrays does not wait.
 */
static bool may_deadlock(const struct link_map *jvm, int release)
{
    bool waits_for_others = release == 24 || ((release == 19 || release == 20) &&
                                              was_started_with(jvm, "--enable-preview"));
    bool pins_arrays = is_on(jvm, "UseShenandoahGC") || is_on(jvm, "UseEpsilonGC") ||
                       (release >= 22 && is_on(jvm, "UseG1GC"));
    return waits_for_others && !pins_arrays;
}

static bool read_options(const struct link_map *jvm, struct ct_hotspot *hotspot)
{
    const int *release = ct_vm_static(jvm, "Abstract_VM_Version", "_vm_major_version");
    /* -Xcheck:jni prints a warning for a reference that is deleted in a critical region. */
    const bool *checks_jni = ct_vm_flag(jvm, "CheckJNICalls");
    if (!release || *release < OLDEST_RELEASE || !checks_jni || *checks_jni ||
        may_deadlock(jvm, *release))
        return false;
    /* From 16 on, the thread's state gives them away. */
    hotspot->hides_critical_natives = *release < 16 && is_on(jvm, "CriticalJNINatives");

    static const char *const zones[] = { "StackRedPages", "StackYellowPages",
                                         "StackReservedPages" };
    size_t page = getauxval(AT_PAGESZ);
    for (size_t i = 0; i < CT_COUNT(zones); i++) {
        const uint32_t *pages = ct_vm_flag(jvm, zones[i]);
        if (!pages)
            return false;
        hotspot->stack_guard += (*pages * CT_PAGE + page - 1) / page * page;
    }
    return true;
}

/* Releases differ in which of the two classes they list a field under. */
static ptrdiff_t offset_in_thread(const struct link_map *jvm, const char *field)
{
    ptrdiff_t offset = ct_vm_offset(jvm, "JavaThread", field);
    return offset < 0 ? ct_vm_offset(jvm, "Thread", field) : offset;
}

static bool read_layout(const struct link_map *jvm, struct ct_hotspot *hotspot)
{
    const uintptr_t *low = ct_vm_static(jvm, "CodeCache", "_low_bound");
    const uintptr_t *high = ct_vm_static(jvm, "CodeCache", "_high_bound");
    if (!low || !high)
        return false;
    hotspot->code_cache = (struct ct_range){ *low, *high - *low };
    return (hotspot->in_native = ct_vm_constant(jvm, "_thread_in_native")) >= 0 &&
           (hotspot->in_thread.state = offset_in_thread(jvm, "_thread_state")) >= 0 &&
           (hotspot->in_thread.os_thread = offset_in_thread(jvm, "_osthread")) >= 0 &&
           (hotspot->in_thread.stack_base = offset_in_thread(jvm, "_stack_base")) >= 0 &&
           (hotspot->in_thread.stack_size = offset_in_thread(jvm, "_stack_size")) >= 0 &&
           (hotspot->id_in_os_thread = ct_vm_offset(jvm, "OSThread", "_thread_id")) >= 0;
}

/*
 * A thread's JNI lies inside its record, at an offset that the tables do not give. But the record
 * is also the value of a pthread key, and nothing else can point so shortly before it.
 */
static bool find_jni_in_thread(const ct_jni *jni, struct ct_hotspot *hotspot)
{
    uintptr_t nearest = LARGEST_THREAD;
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        uintptr_t distance = (uintptr_t)jni - (uintptr_t)pthread_getspecific(key);
        if (distance > (uintptr_t)hotspot->in_thread.stack_size && distance < nearest)
            nearest = distance;
    }
    hotspot->in_thread.jni = (ptrdiff_t)nearest;
    return nearest < LARGEST_THREAD;
}

/* This only reads a thread-local variable. */
static ct_jni *current_jni(ct_java_vm *vm)
{
    void *jni = NULL;
    return (*vm)->get_env(vm, &jni, CT_JNI_VERSION) ? NULL : jni;
}

bool ct_hotspot_describe(const struct link_map *jvm, struct ct_hotspot *hotspot)
{
    *hotspot = (struct ct_hotspot){ 0 };
    ct_get_created_java_vms *get_vms =
        (ct_get_created_java_vms *)ct_dynamic_lookup(jvm, "JNI_GetCreatedJavaVMs");
    int32_t count = 0;
    if (!get_vms || get_vms(&hotspot->vm, 1, &count) || !count)
        return false;
    const ct_jni *jni = current_jni(hotspot->vm);
    if (!jni)
        return false;
    hotspot->is_usable =
        read_layout(jvm, hotspot) && read_options(jvm, hotspot) && find_jni_in_thread(jni, hotspot);
    return true;
}

CT_UNSANITIZED ct_jni *ct_hotspot_native_thread(const struct ct_hotspot *hotspot)
{
    ct_jni *jni = current_jni(hotspot->vm);
    if (!jni)
        return NULL;
    const char *thread = (const char *)jni - hotspot->in_thread.jni;
    uintptr_t top = *(const uintptr_t *)(thread + hotspot->in_thread.stack_base);
    size_t size = *(const size_t *)(thread + hotspot->in_thread.stack_size);
    uintptr_t used = top - CT_STACK_POINTER();
    if (used >= size || size - used < hotspot->stack_guard + STACK_NEEDED)
        return NULL;
    /* A critical downcall stays in the state of Java code, and keeps no record of its caller. */
    if (*(const volatile int32_t *)(thread + hotspot->in_thread.state) != hotspot->in_native)
        return NULL;
    /* A forked child has the JVM's locks but not the threads that would release them. */
    const char *os_thread = *(const char *const *)(thread + hotspot->in_thread.os_thread);
    pid_t id = *(const pid_t *)(os_thread + hotspot->id_in_os_thread);
    return id == CT_SYSCALL(SYS_gettid, 0) ? jni : NULL;
}

CT_UNSANITIZED static void search_for_critical_natives(void *found)
{
    static const char prefix[] = "JavaCritical_";
    for (const struct link_map *map = ct_objects_first(); map; map = ct_objects_next(map)) {
        struct ct_symbol_table table = ct_dynamic_symbols(map);
        for (size_t i = 0; i < table.count; i++)
            if (strncmp(table.strings + table.symbols[i].st_name, prefix, sizeof prefix - 1) == 0)
                *(bool *)found = true;
    }
}

bool ct_hotspot_find_critical_natives(void)
{
    bool found = false;
    ct_with_objects_held(search_for_critical_natives, &found);
    return found;
}
