/* --codec and the other flags that choose sites. */
#ifndef CT_CLI_COMMANDS_FILTER_FLAGS_H
#define CT_CLI_COMMANDS_FILTER_FLAGS_H

#include "cli/model/filter.h"
#include "cli/support/flags.h"

enum { CT_FIRST_FILTER_FLAG = 0x2000 };

#define CT_FILTER_FLAG(name, criterion) CT_FLAG(name, CT_FIRST_FILTER_FLAG + (criterion))
#define CT_FILTER_FLAGS                                                                            \
    CT_FILTER_FLAG("codec", CT_BY_CODEC), CT_FILTER_FLAG("direction", CT_BY_DIRECTION),            \
        CT_FILTER_FLAG("program", CT_BY_PROGRAM), CT_FILTER_FLAG("label", CT_BY_LABEL),            \
        CT_FILTER_FLAG("thread", CT_BY_THREAD), CT_FILTER_FLAG("function", CT_BY_FUNCTION),        \
        CT_FILTER_FLAG("file", CT_BY_FILE)
#define CT_FILTER_FLAGS_HELP                                                                       \
    "  --codec NAME       only this codec; like the next six, it may be repeated\n"                \
    "  --direction WAY    only compress, or only decompress\n"                                     \
    "  --program NAME     only this program\n"                                                     \
    "  --thread NAME      only threads of this name, which may hold * and ?\n"                     \
    "  --label KEY=VALUE  only sites with this label; KEY alone takes any value\n"                 \
    "  --function TEXT    only stacks with this text in a frame's name\n"                          \
    "  --file TEXT        only stacks with this text in a frame's source path\n"

/* Applies the flag if it is one of these, and says whether it was. */
bool ct_read_filter_flag(struct ct_filter *filter, int flag);

#endif
