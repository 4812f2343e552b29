/* What would tell more of the codecs that a scan has found. */
#ifndef CT_CLI_ENGINES_SCANNER_LEADS_H
#define CT_CLI_ENGINES_SCANNER_LEADS_H

#include "cli/engines/scanner/collector.h"
#include "export/text_summary.h"

/* A step for each of the costliest places. The last two say what was scanned, and may be 0. */
const struct ct_next_step *ct_leads_of_scan(struct ct_arena *arena,
                                            const struct ct_collector *collector,
                                            char *const *command, pid_t pid);

#endif
