/* The library's lines on the host's stderr. */
#ifndef CT_BASE_WARNING_H
#define CT_BASE_WARNING_H

#include <stddef.h>

/* Notes which file descriptor 2 is. Nothing is written once it is another one, or before this. */
void ct_stderr_remember(void);

/* A comptrace_write_fn; `unused` is ignored. */
int ct_stderr_write(void *unused, const char *bytes, size_t size);

/* One line, "comptrace: " and then the given strings, made printable. */
#define CT_WARN(...) ct_warn_parts((const char *const[]){ __VA_ARGS__, NULL })
void ct_warn_parts(const char *const *parts);

#endif
