/* What `comptrace serve` answers: the live page, and the sum of the profiles as they are now. */
#ifndef CT_CLI_ENGINES_SERVER_ROUTES_H
#define CT_CLI_ENGINES_SERVER_ROUTES_H

#include "cli/symbols/symbolizer.h"

/*
 * Serves at ADDRESS:PORT until a signal. `paths` ends in NULL. False, after an error, if a profile
 * cannot be read at the start.
 */
bool ct_serve_profiles(const char *address, char *const *paths, struct ct_symbolizer *symbolizer);

#endif
