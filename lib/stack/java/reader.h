/* The calling thread's Java frames, from JVMTI. */
#ifndef CT_STACK_JAVA_READER_H
#define CT_STACK_JAVA_READER_H

#include "stack/language.h"

ct_language_reader ct_read_java_stack;

#endif
