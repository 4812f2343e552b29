/* --tag, which marks where a profile came from. */
#ifndef CT_CLI_COMMANDS_TAG_FLAGS_H
#define CT_CLI_COMMANDS_TAG_FLAGS_H

#include "cli/model/tags.h"
#include "cli/support/flags.h"

enum { CT_FLAG_TAG = 0x3000 };

#define CT_TAG_FLAG CT_FLAG("tag", CT_FLAG_TAG)
#define CT_TAG_FLAG_HELP                                                                           \
    "  --tag KEY=VALUE    marks the profile, as in service=web; may be repeated\n"

/* Applies the flag if it is --tag, and says whether it was. */
bool ct_read_tag_flag(struct ct_tags *tags, int flag);

#endif
