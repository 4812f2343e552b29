/* The columns of site_values for one kind of waste. sql/expand.c uses it too. */
#ifndef CT_CLI_ENGINES_DATASET_WASTE_COLUMN_H
#define CT_CLI_ENGINES_DATASET_WASTE_COLUMN_H

#include <stdio.h>
#include <string.h>

#include "catalog/findings.h"

struct ct_waste_column {
    char name[64];
};

/* The time of "tiny-inputs" is in tiny_inputs_ns. */
static inline struct ct_waste_column ct_waste_column(enum ct_finding_kind kind, const char *ending)
{
    struct ct_waste_column column;
    snprintf(column.name, sizeof column.name, "%s%s", ct_finding_kinds[kind].name, ending);
    for (char *dash; (dash = strchr(column.name, '-'));)
        *dash = '_';
    return column;
}

#endif
