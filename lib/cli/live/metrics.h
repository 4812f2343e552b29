/* Prometheus's text format. */
#ifndef CT_CLI_LIVE_METRICS_H
#define CT_CLI_LIVE_METRICS_H

#include "profile/snapshot.h"

void ct_print_metrics(FILE *file, const comptrace_snapshot *snapshot);

#endif
