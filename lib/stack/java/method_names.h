/* What a Java method is called in a profile. */
#ifndef CT_STACK_JAVA_METHOD_NAMES_H
#define CT_STACK_JAVA_METHOD_NAMES_H

#include <stdbool.h>

#include "stack/java/jvmti.h"

enum { CT_JAVA_NAME_LIMIT = 510 };

/* `package.Class.method`, then `package/File.java` if that is known, in UTF-8. */
struct ct_java_names {
    uint16_t function_size; /* 0 if the frame is to be left out */
    uint16_t file_size;
    char bytes[2 * CT_JAVA_NAME_LIMIT];
};

/* From the JVM's own names, which are in modified UTF-8. `source` may be NULL. */
void ct_java_spell_names(struct ct_java_names *names, const char *class_signature,
                         const char *method, const char *source);

/* The method must be on the calling thread's stack, which keeps its class loaded. */
bool ct_java_ask_names(struct ct_java_env env, ct_java_method method, bool has_lines,
                       struct ct_java_names *names);

#endif
