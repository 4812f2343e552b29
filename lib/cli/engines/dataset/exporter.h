/* Adds profiles and recordings to a dataset, in batches. */
#ifndef CT_CLI_ENGINES_DATASET_EXPORTER_H
#define CT_CLI_ENGINES_DATASET_EXPORTER_H

#include "cli/input/paths.h"
#include "cli/symbols/symbolizer.h"

struct ct_export_counts {
    struct ct_input_counts inputs;
    size_t added; /* the profiles that were not there before */
};

/* `inputs` are as for ct_visit_inputs, and `duckdb` as for ct_find_duckdb. */
struct ct_export_counts ct_export(const char *folder, char *const *inputs, const char *duckdb,
                                  struct ct_symbolizer *symbolizer);

#endif
