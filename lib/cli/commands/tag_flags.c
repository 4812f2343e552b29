#include "cli/commands/tag_flags.h"

#include <string.h>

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
