/* The files that come with the command: beside it in a build, or in the library directory. */
#ifndef CT_CLI_LAUNCH_INSTALLED_H
#define CT_CLI_LAUNCH_INSTALLED_H

#include <stdbool.h>

/* The real path, to be freed. Or NULL, after an error if the file is required. */
char *ct_find_installed(const char *name, bool is_required);

#endif
