#include "stack/java/reader.h"

#include "base/os.h"
#include "stack/java/jvm.h"
#include "stack/java/name_cache.h"

/* Never cached, since an agent or a debugger may redefine the method. 0 if there is none. */
static uint32_t line_of(ct_jvmti *jvmti, struct ct_jvmti_frame frame)
{
    struct ct_jvmti_line *lines, best = { .first_bytecode_index = -1 };
    int32_t count;
    if ((*jvmti)->get_line_number_table(jvmti, frame.method, &count, &lines))
        return 0;
    for (const struct ct_jvmti_line *line = lines; line < lines + count; line++)
        if (line->first_bytecode_index <= frame.bytecode_index &&
            line->first_bytecode_index >= best.first_bytecode_index)
            best = *line;
    (*jvmti)->deallocate(jvmti, lines);
    return (uint32_t)best.number;
}

static bool add_frame(struct ct_java_env env, struct ct_jvmti_frame frame,
                      struct ct_frame_sink *sink)
{
    uint32_t line = line_of(env.jvmti, frame);
    struct ct_java_names names;
    if (!ct_java_cached_names(frame.method, &names)) {
        if (!ct_java_ask_names(env, frame.method, line != 0, &names))
            return false;
        ct_java_cache_names(frame.method, &names);
    }
    return !names.function_size ||
           sink->add(sink, &(struct ct_language_frame){ .language = CT_JAVA,
                                                        .line = line,
                                                        .function = names.bytes,
                                                        .function_size = names.function_size,
                                                        .file = names.bytes + names.function_size,
                                                        .file_size = names.file_size });
}

static int32_t get_frames(struct ct_java_env env, struct ct_jvmti_frame *frames, int32_t capacity)
{
    /*
     * NULL would mean this thread too. But Java 21 to 23 then wait for all virtual threads, which
     * may be waiting for us to leave a JNI critical region.
     */
    ct_java_reference thread = NULL;
    if ((*env.jvmti)->get_current_thread(env.jvmti, &thread) || !thread)
        return 0;
    int32_t count = 0;
    int error = (*env.jvmti)->get_stack_trace(env.jvmti, thread, 0, capacity, frames, &count);
    ct_java_release(env, thread);
    return error ? 0 : count;
}

/* Below the Java frames there is only the JVM's start of a thread, which is left out. */
static CT_NOINLINE enum ct_language_result
read_frames(const struct ct_stack *native, struct ct_java_call call, struct ct_frame_sink *sink)
{
    int32_t capacity = (int32_t)(sink->room + sink->room / 2 + 8); /* some will be left out */
    struct ct_jvmti_frame frames[capacity];
    int32_t count = get_frames(call.env, frames, capacity);
    if (!count)
        return CT_NOT_READ;
    for (size_t i = 0; i < call.native_depth; i++)
        sink->add_native(sink, (uintptr_t)native->frames[i]);
    for (int32_t i = 0; i < count; i++)
        if (!add_frame(call.env, frames[i], sink))
            return CT_READ_CUT;
    return count < capacity ? CT_READ_WHOLE : CT_READ_CUT;
}

static CT_NOINLINE enum ct_language_result ask_jvm(const struct ct_stack *native,
                                                   struct ct_frame_sink *sink)
{
    struct ct_host_state host_state = ct_host_state_save();
    struct ct_java_call call;
    enum ct_jvm_access access = ct_jvm_access(native, &call);
    enum ct_language_result result = access == CT_JVM_OPEN    ? read_frames(native, call, sink)
                                     : access == CT_JVM_NEVER ? CT_UNKNOWN_RUNTIME
                                                              : CT_NOT_READ;
    ct_host_state_restore(host_state);
    return result;
}

CT_HOT enum ct_language_result ct_read_java_stack(const struct ct_stack *native,
                                                  struct ct_frame_sink *sink)
{
    return CT_LIKELY(!CT_LOAD(ct_jvm_address)) ? CT_NOT_READ : ask_jvm(native, sink);
}
