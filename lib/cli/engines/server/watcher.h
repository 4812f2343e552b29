/* Reads the served files about once a second, so that the live page opens with their history. */
#ifndef CT_CLI_ENGINES_SERVER_WATCHER_H
#define CT_CLI_ENGINES_SERVER_WATCHER_H

#include "cli/formats/pages/live_page.h"
#include "cli/symbols/symbolizer.h"

struct ct_watcher;

/* `paths` ends in NULL. It takes the first reading, or returns NULL if none is a live file. */
struct ct_watcher *ct_watcher_new(char *const *paths, struct ct_symbolizer *symbolizer);
void ct_watcher_free(struct ct_watcher *watcher);

/* Takes a reading if one is due. Large profiles are read less often, to bound the cost. */
void ct_watcher_tick(struct ct_watcher *watcher);

/* For a page that asks. Frames get their names only here, and once for each reading. */
struct ct_live_view ct_watcher_view(struct ct_watcher *watcher);

#endif
