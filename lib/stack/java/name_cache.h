/* The names of the methods that were met last. Any thread may use it, and none waits. */
#ifndef CT_STACK_JAVA_NAME_CACHE_H
#define CT_STACK_JAVA_NAME_CACHE_H

#include "stack/java/method_names.h"

bool ct_java_cached_names(ct_java_method method, struct ct_java_names *names);
void ct_java_cache_names(ct_java_method method, const struct ct_java_names *names);

#endif
