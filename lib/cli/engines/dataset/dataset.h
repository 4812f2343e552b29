/*
 * Adds batches of rows to a dataset. A batch is made in a hidden folder, and its files are then
 * moved into place, the profiles last. If that is cut short, the next export finishes it.
 */
#ifndef CT_CLI_ENGINES_DATASET_DATASET_H
#define CT_CLI_ENGINES_DATASET_DATASET_H

#include "cli/engines/dataset/rows.h"

struct ct_dataset {
    char *folder;
    char *work_folder, *ready_folder; /* a batch is in these while it is made, and then moved */
    const char *duckdb;
    int lock;
    struct ct_rows rows;
    size_t added; /* profiles that were not there before */
};

/* These end the command if they fail. Opening waits for any other export to the same folder. */
void ct_dataset_open(struct ct_dataset *dataset, const char *folder, const char *duckdb);
/* Publishes the rows so far, and begins the next batch. */
void ct_dataset_commit(struct ct_dataset *dataset);
/* Does not commit. */
void ct_dataset_close(struct ct_dataset *dataset);

#endif
