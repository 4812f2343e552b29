/* Which file a loaded object came from. */
#ifndef CT_STACK_ORIGIN_H
#define CT_STACK_ORIGIN_H

#include "base/object.h"

/* Notes the program's path and directory, before the host can chdir or chroot. Call once. */
void ct_origin_remember(void);

/* The object's path is `*directory`, which may be empty, followed by the result. */
const char *ct_origin_of(const struct ct_object *object, const char **directory);

#endif
