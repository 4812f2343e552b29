/* Strings made on the heap. The caller frees each. */
#ifndef CT_CLI_SUPPORT_STRINGS_H
#define CT_CLI_SUPPORT_STRINGS_H

#include <stdarg.h>

__attribute__((format(printf, 1, 2))) char *ct_asprintf(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *ct_vasprintf(const char *format, va_list arguments);

/* With control characters escaped, so that it is safe to print in a terminal. */
char *ct_printable_copy(const char *string);

#endif
