#include "cli/model/tags.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"

void ct_apply_tags(const struct ct_tags *tags, comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < tags->count; i++) {
        size_t length = strcspn(tags->pairs[i], "=");
        char *key = ct_check_alloc(strndup(tags->pairs[i], length));
        ct_snapshot_add_tag(snapshot, key, tags->pairs[i] + length + 1);
        free(key);
    }
}
