/* What would tell more of the codecs that a scan has found. */
#ifndef CT_CLI_ENGINES_SCANNER_LEADS_H
#define CT_CLI_ENGINES_SCANNER_LEADS_H

#include "cli/engines/scanner/collector.h"
#include "cli/engines/scanner/scanner.h"
#include "export/text_summary.h"

/* A step for each of the costliest places, in the arena. */
const struct ct_next_step *ct_leads_of_scan(struct ct_arena *arena,
                                            const struct ct_collector *collector,
                                            const struct ct_scan_request *request);

#endif
