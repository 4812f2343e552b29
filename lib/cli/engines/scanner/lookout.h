/*
 * Watching a profiled command from outside, for the compression that the library cannot see. It
 * scans lightly where that is allowed, and else looks at what the command's processes have loaded.
 */
#ifndef CT_CLI_ENGINES_SCANNER_LOOKOUT_H
#define CT_CLI_ENGINES_SCANNER_LOOKOUT_H

#include "cli/engines/scanner/collector.h"
#include "cli/launch/foreground.h"
#include "cli/launch/scan/descendants.h"

struct ct_lookout {
    struct ct_chore chore; /* for ct_run_in_foreground */
    char *refusal;         /* why there is no scan, or NULL */
    struct ct_collector collector;
    struct ct_symbolizer symbolizer;
    struct ct_descendants descendants;
};

/* Just before the command starts. */
void ct_lookout_start(struct ct_lookout *lookout, const struct ct_search_paths *paths);
/* Adds a note for each thing that the profile lacks, unless that is NULL, and frees the lookout. */
void ct_lookout_finish(struct ct_lookout *lookout, comptrace_snapshot *profile);

#endif
