/* The sites added up by some of their properties, for `report --group-by`. */
#ifndef CT_CLI_MODEL_GROUPING_H
#define CT_CLI_MODEL_GROUPING_H

#include "snapshot/summary.h"

enum { CT_GROUP_KEY_LIMIT = 8 };

/* Starts zeroed. */
struct ct_grouping {
    size_t count;
    const char *keys[CT_GROUP_KEY_LIMIT];
};

struct ct_grouping_row {
    struct ct_group group;
    const char *values[CT_GROUP_KEY_LIMIT]; /* of each key; NULL where the sites have none */
};

/* The names of the keys, then NULL. "label" and "tag" may be followed by ":KEY". */
extern const char *const ct_group_key_names[];
bool ct_is_group_key(const char *name);

/* If so, the snapshot must have its tags as labels. */
bool ct_groups_by_tag(const struct ct_grouping *grouping);
/* What would give the sites a value for this key, if none has one; otherwise NULL. */
const char *ct_explain_missing_key(const comptrace_snapshot *snapshot, const char *name);

/* A list of struct ct_grouping_row, costliest first, in the snapshot's arena. */
struct ct_list ct_group_sites(comptrace_snapshot *snapshot, const struct ct_grouping *grouping);

#endif
