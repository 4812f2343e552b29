/* A word in shared memory that is 1 until we end it or die, however we die. */
#ifndef CT_CLI_LAUNCH_ATTACH_LEASE_H
#define CT_CLI_LAUNCH_ATTACH_LEASE_H

#include <stdbool.h>

#include "base/compiler.h"

/* It lasts as long as the command. NULL on failure, with errno set. */
ct_word *ct_lease_prepare(void);
/* Puts the word at the start of this file, of a page or more, and sets it. */
bool ct_lease_grant(ct_word *lease, int fd);

#endif
