/* A scan's tallies as the sites of a profile. */
#ifndef CT_CLI_ENGINES_SCANNER_SCANNED_SITES_H
#define CT_CLI_ENGINES_SCANNER_SCANNED_SITES_H

#include "cli/engines/scanner/collector.h"

/* Their frames are yet to be named. */
void ct_add_scanned_sites(comptrace_snapshot *snapshot, const struct ct_collector *collector);

#endif
