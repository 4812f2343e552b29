#include "cli/commands/tag_flags.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"
#include "cli/support/messages.h"

bool ct_read_tag_flag(struct ct_tags *tags, int flag)
{
    if (flag != CT_FLAG_TAG)
        return false;
    if (*optarg == '=' || !strchr(optarg, '='))
        ct_fail("--tag '%s' is not allowed; expected KEY=VALUE", optarg);
    if (tags->count == CT_TAG_LIMIT)
        ct_fail("--tag may be given up to %d times", CT_TAG_LIMIT);
    tags->pairs[tags->count++] = optarg;
    return true;
}

void ct_apply_tags(const struct ct_tags *tags, comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < tags->count; i++) {
        size_t length = strcspn(tags->pairs[i], "=");
        char *key = ct_check_alloc(strndup(tags->pairs[i], length));
        ct_snapshot_add_tag(snapshot, key, tags->pairs[i] + length + 1);
        free(key);
    }
}
