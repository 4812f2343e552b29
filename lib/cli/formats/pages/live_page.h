/* The page of `serve`, and the updates that it asks for. */
#ifndef CT_CLI_FORMATS_PAGES_LIVE_PAGE_H
#define CT_CLI_FORMATS_PAGES_LIVE_PAGE_H

#include <stdio.h>

#include "cli/model/history.h"
#include "cli/model/live_totals.h"

struct ct_live_view {
    const struct ct_history *history;
    const struct ct_live_totals *totals;
    uint64_t after_ms; /* the page has the intervals that end by then */
};

void ct_print_live_page(FILE *file, const struct ct_live_view *view);
void ct_print_live_update(FILE *file, const struct ct_live_view *view);

#endif
