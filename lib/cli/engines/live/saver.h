/* Saving a live file as profiles in a folder, once or at intervals. */
#ifndef CT_CLI_ENGINES_LIVE_SAVER_H
#define CT_CLI_ENGINES_LIVE_SAVER_H

#include "cli/model/tags.h"
#include "cli/symbols/symbolizer.h"

struct ct_saver {
    const char *live_path, *folder;
    uint64_t interval_ns; /* or 0 to save all of it, once */
    uint64_t keep_count;  /* of the newest profiles, or 0 for all */
    struct ct_tags tags;
    struct ct_symbolizer symbolizer;
};

/*
 * Prints the path of each profile. With an interval, it goes on until a signal. Returns whether the
 * last profile was saved.
 */
bool ct_saver_run(struct ct_saver *saver);

#endif
