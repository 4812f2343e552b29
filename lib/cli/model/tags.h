/* Tags that say where a profile came from, such as service=web. */
#ifndef CT_CLI_MODEL_TAGS_H
#define CT_CLI_MODEL_TAGS_H

#include "snapshot/snapshot.h"

enum { CT_TAG_LIMIT = 64 };

/* Starts zeroed. */
struct ct_tags {
    size_t count;
    const char *pairs[CT_TAG_LIMIT]; /* each is KEY=VALUE */
};

void ct_apply_tags(const struct ct_tags *tags, comptrace_snapshot *snapshot);

/* Merging keeps only the tags that all profiles share, but labels stay with their sites. */
#define CT_TAG_AS_LABEL "tag:"
/* Gives each site a label for each tag, with that before its key. The snapshot is then fit only for
 * merging. */
void ct_label_with_tags(comptrace_snapshot *snapshot);

#endif
