/* report --group-by: the sites, added up by some of their properties. */
#ifndef CT_CLI_FORMATS_GROUPS_H
#define CT_CLI_FORMATS_GROUPS_H

#include "cli/formats/render.h"

enum { CT_GROUP_KEY_LIMIT = 8 };

/* Starts zeroed. */
struct ct_grouping {
    size_t count;
    const char *keys[CT_GROUP_KEY_LIMIT];
};

/* Adds the keys of a list, which it cuts up. */
void ct_take_grouping(struct ct_grouping *grouping, char *list);

/* As text or JSON, to stdout if `path` is NULL. Complains and returns false on failure. */
bool ct_show_groups(comptrace_snapshot *snapshot, const struct ct_grouping *grouping,
                    struct ct_render_options how, const char *path);

#endif
