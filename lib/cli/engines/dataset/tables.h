/* The tables of a dataset. doc/fleet.md describes them. */
#ifndef CT_CLI_ENGINES_DATASET_TABLES_H
#define CT_CLI_ENGINES_DATASET_TABLES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* In the order in which they are published: nothing counts until its profile is there. */
enum ct_table_name {
    CT_MODULES,
    CT_FRAMES,
    CT_STACKS,
    CT_SITES,
    CT_TOTALS,
    CT_SITE_VALUES,
    CT_CALLS,
    CT_PROFILES,
    CT_TABLES
};

enum { CT_DATASET_VERSION = 2 };

struct ct_column {
    const char *name, *type; /* in SQL */
};

struct ct_table_spec {
    const char *name, *folder;
    /* The first is the id, which is not added twice. A NULL name ends them. */
    const struct ct_column *columns;
    bool is_partitioned; /* by the date and hour of its column `start` */
};

extern const struct ct_table_spec ct_tables[CT_TABLES];

/* Writes a list of a table's columns, with commas between. */
typedef void ct_column_writer(FILE *script, const char *name, const char *type);
void ct_sql_columns(FILE *script, const struct ct_table_spec *table, ct_column_writer *put);

/* Such as "date=2026-12-25/hour=09". */
struct ct_partition {
    char name[32];
};
struct ct_partition ct_partition_of(int64_t unix_seconds);

/* Ends the command unless the folder is a dataset that this release can read. */
void ct_check_dataset(const char *folder, bool may_be_empty);
/* The empty file whose name gives the version. To be freed. */
char *ct_version_file(const char *folder, int version);

#endif
