/* Lines of "comptrace: ..." on stderr, made printable. */
#ifndef CT_CLI_SUPPORT_MESSAGES_H
#define CT_CLI_SUPPORT_MESSAGES_H

#include <stdbool.h>

#include "cli/support/exit_status.h"

/* For what is not an error, such as where a profile was saved. */
__attribute__((format(printf, 1, 2))) void ct_notice(const char *format, ...);

/* Returns false, for the caller to pass on. */
__attribute__((format(printf, 1, 2))) bool ct_error(const char *format, ...);

/* Exits with CT_EXIT_BAD_INPUT. */
__attribute__((format(printf, 1, 2))) _Noreturn void ct_fail(const char *format, ...);

#endif
