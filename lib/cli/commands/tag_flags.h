/* --tag, which marks where a profile came from. */
#ifndef CT_CLI_COMMANDS_TAG_FLAGS_H
#define CT_CLI_COMMANDS_TAG_FLAGS_H

#include "cli/support/flags.h"
#include "snapshot/snapshot.h"

enum { CT_FLAG_TAG = 0x3000, CT_TAG_LIMIT = 64 };

#define CT_TAG_FLAG CT_FLAG("tag", CT_FLAG_TAG)
#define CT_TAG_FLAG_HELP                                                                           \
    "  --tag KEY=VALUE    marks the profile, as in service=web; may be repeated\n"

/* Starts zeroed. */
struct ct_tags {
    size_t count;
    const char *pairs[CT_TAG_LIMIT];
};

/* Takes the flag if it is --tag, and says whether it was. */
bool ct_read_tag_flag(struct ct_tags *tags, int flag);
void ct_apply_tags(const struct ct_tags *tags, comptrace_snapshot *snapshot);

#endif
