/* Watching a live file in a terminal. */
#ifndef CT_CLI_ENGINES_LIVE_TOP_H
#define CT_CLI_ENGINES_LIVE_TOP_H

#include "cli/model/filter.h"
#include "cli/symbols/symbolizer.h"

struct ct_top {
    const char *live_path;
    uint64_t interval_ns;
    struct ct_filter filter;
    struct ct_symbolizer symbolizer;
};

/*
 * Draws a screen after each interval, until q or a signal; into a pipe, only one. False, after an
 * error, if the file could no longer be read.
 */
bool ct_top_run(struct ct_top *top);

#endif
