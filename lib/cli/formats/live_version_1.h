/*
 * A live file of version 1, as release 0.1.0 writes it. Its writers may still be running, so it is
 * read in place, with the same care as today's, and is never converted.
 *
 * Each function takes a `file` for which ct_live_is_version_1 holds.
 */
#ifndef CT_CLI_FORMATS_LIVE_VERSION_1_H
#define CT_CLI_FORMATS_LIVE_VERSION_1_H

#include "snapshot/snapshot.h"

/* Lets ct_ring_next read the file. Its records have no `cpu_ns`, and no flag that says so. */
void ct_version_1_find_ring(struct ct_profile *file);

/* A profile of today's layout with the file's options, codecs and totals. Close it after use. */
struct ct_profile ct_version_1_copy_totals(const struct ct_profile *file);
/* As ct_profile_extract. */
comptrace_snapshot *ct_version_1_extract(const struct ct_profile *file);
struct ct_site_counts ct_version_1_count_sites(const struct ct_profile *file);
size_t ct_version_1_site_capacity(const struct ct_profile *file);

/* `option` is below CT_VERSION_1_OPTIONS. */
void ct_version_1_set_option(struct ct_profile *file, enum ct_option option, uint64_t value);
void ct_version_1_reset(struct ct_profile *file);

#endif
