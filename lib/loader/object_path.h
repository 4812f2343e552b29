/* Which file a loaded object came from. */
#ifndef CT_LOADER_OBJECT_PATH_H
#define CT_LOADER_OBJECT_PATH_H

#include "loader/object.h"

/* Notes the program's path and directory, before the host can chdir or chroot. Call once. */
void ct_object_paths_remember(void);

/* The object's path is `*directory`, which may be empty, followed by the result. */
const char *ct_object_path(const struct ct_object *object, const char **directory);

#endif
