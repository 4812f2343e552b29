/* The column of site_values that holds the time of one kind of waste. sql/expand.c uses it too. */
#ifndef CT_CLI_ENGINES_DATASET_WASTE_COLUMN_H
#define CT_CLI_ENGINES_DATASET_WASTE_COLUMN_H

#include <stdio.h>
#include <string.h>

#include "catalog/findings.h"

struct ct_waste_column {
    char name[64];
};

/* "tiny-inputs" is in tiny_inputs_ns. */
static inline struct ct_waste_column ct_waste_column(enum ct_finding_kind kind)
{
    struct ct_waste_column column;
    snprintf(column.name, sizeof column.name, "%s_ns", ct_finding_kinds[kind].name);
    for (char *dash; (dash = strchr(column.name, '-'));)
        *dash = '_';
    return column;
}

#endif
