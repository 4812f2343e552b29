/* Naming a library in LD_PRELOAD so that it works for every child, also after we have gone. */
#ifndef CT_CLI_LAUNCH_PRELOAD_H
#define CT_CLI_LAUNCH_PRELOAD_H

#include <stdbool.h>

/*
 * Puts the library with this file name last in our own LD_PRELOAD, and takes out any other of
 * comptrace's. False if it printed an error.
 */
bool ct_preload(const char *name);

#endif
