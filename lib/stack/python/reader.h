#ifndef CT_STACK_PYTHON_READER_H
#define CT_STACK_PYTHON_READER_H

#include "stack/language.h"

ct_language_reader ct_read_python_stack;

#endif
