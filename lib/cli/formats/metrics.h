/* Prometheus's text format. */
#ifndef CT_CLI_FORMATS_METRICS_H
#define CT_CLI_FORMATS_METRICS_H

#include <stdio.h>

#include "snapshot/snapshot.h"

void ct_print_metrics(FILE *file, const comptrace_snapshot *snapshot);

#endif
