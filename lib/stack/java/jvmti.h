/*
 * The few functions of JNI and JVMTI that we call, so that building needs no JDK. The
 * specifications fix their places in the tables. Each returns 0 on success.
 */
#ifndef CT_STACK_JAVA_JVMTI_H
#define CT_STACK_JAVA_JVMTI_H

#include <stdint.h>

enum {
    CT_JNI_VERSION = 0x00010006,
    CT_JNI_NO_SUCH_VERSION = -3,
    CT_JVMTI_VERSION = 0x30010200,
    CT_JVMTI_CAN_GET_SOURCE_FILE_NAME = 1 << 11,
    CT_JVMTI_CAN_GET_LINE_NUMBERS = 1 << 12,
    CT_JAVA_SYNTHETIC = 0x1000
};

typedef struct ct_java_reference *ct_java_reference;
typedef struct ct_java_method *ct_java_method;

struct ct_jvmti_frame {
    ct_java_method method;
    int64_t bytecode_index; /* -1 in a native method */
};

struct ct_jvmti_line {
    int64_t first_bytecode_index;
    int32_t number;
};

typedef const struct ct_java_vm_functions *ct_java_vm;
struct ct_java_vm_functions {
    void *unused_0[6];
    int32_t (*get_env)(ct_java_vm *, void **env, int32_t version);
};

typedef int32_t ct_get_created_java_vms(ct_java_vm **vms, int32_t capacity, int32_t *count);

typedef const struct ct_jni_functions *ct_jni;
struct ct_jni_functions {
    void *unused_0[23];
    void (*delete_local_reference)(ct_jni *, ct_java_reference);
};

/* JVMTI numbers its functions from 1. */
typedef const struct ct_jvmti_functions *ct_jvmti;
struct ct_jvmti_functions {
    void *unused_1[17];
    int (*get_current_thread)(ct_jvmti *, ct_java_reference *thread);
    void *unused_19[28];
    int (*deallocate)(ct_jvmti *, void *memory);
    int (*get_class_signature)(ct_jvmti *, ct_java_reference, char **signature, char **generic);
    void *unused_49;
    int (*get_source_file_name)(ct_jvmti *, ct_java_reference, char **name);
    int (*get_class_modifiers)(ct_jvmti *, ct_java_reference, int32_t *modifiers);
    void *unused_52[12];
    int (*get_method_name)(ct_jvmti *, ct_java_method, char **name, char **signature,
                           char **generic);
    int (*get_method_declaring_class)(ct_jvmti *, ct_java_method, ct_java_reference *);
    void *unused_66[4];
    int (*get_line_number_table)(ct_jvmti *, ct_java_method, int32_t *count,
                                 struct ct_jvmti_line **lines);
    void *unused_71[33];
    int (*get_stack_trace)(ct_jvmti *, ct_java_reference thread, int32_t first, int32_t capacity,
                           struct ct_jvmti_frame *frames, int32_t *count);
    void *unused_105[28];
    int (*get_phase)(ct_jvmti *, int32_t *phase);
    void *unused_134[8];
    int (*add_capabilities)(ct_jvmti *, const uint32_t capabilities[4]);
};

/* The calling thread's way into the JVM. */
struct ct_java_env {
    ct_jni *jni;
    ct_jvmti *jvmti;
};

/*
 * A local reference would last until the native method returns, which may be never. But once the
 * JVM is exiting, JNI stops its caller for good, maybe with a lock that the host's exit needs.
 */
static inline void ct_java_release(struct ct_java_env env, ct_java_reference reference)
{
    enum { LIVE = 4 };
    int32_t phase = 0;
    if (!(*env.jvmti)->get_phase(env.jvmti, &phase) && phase == LIVE)
        (*env.jni)->delete_local_reference(env.jni, reference);
}

#endif
