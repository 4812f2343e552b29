/* One screen of `comptrace top`: each codec's rates, and the busiest sites. */
#ifndef CT_CLI_FORMATS_TOP_SCREEN_H
#define CT_CLI_FORMATS_TOP_SCREEN_H

#include <stdio.h>

#include "snapshot/snapshot.h"

struct ct_top_screen {
    const char *title;
    size_t rows, columns;
    const comptrace_snapshot *interval; /* what the last interval added */
    const comptrace_snapshot *whole;    /* all since the start */
};

void ct_print_top_screen(FILE *file, const struct ct_top_screen *screen);

#endif
