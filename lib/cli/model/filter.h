/* Keeping only some of a profile's sites. */
#ifndef CT_CLI_MODEL_FILTER_H
#define CT_CLI_MODEL_FILTER_H

#include "cli/support/flags.h"
#include "snapshot/snapshot.h"

enum ct_criterion {
    CT_BY_CODEC,
    CT_BY_DIRECTION,
    CT_BY_PROGRAM,
    CT_BY_LABEL,
    CT_BY_FUNCTION,
    CT_CRITERIA
};

enum { CT_FIRST_FILTER_FLAG = 0x2000 };

#define CT_FILTER_FLAG(name, criterion) CT_FLAG(name, CT_FIRST_FILTER_FLAG + (criterion))
#define CT_FILTER_FLAGS                                                                            \
    CT_FILTER_FLAG("codec", CT_BY_CODEC), CT_FILTER_FLAG("direction", CT_BY_DIRECTION),            \
        CT_FILTER_FLAG("program", CT_BY_PROGRAM), CT_FILTER_FLAG("label", CT_BY_LABEL),            \
        CT_FILTER_FLAG("function", CT_BY_FUNCTION)
#define CT_FILTER_FLAGS_HELP                                                                       \
    "  --codec NAME       only this codec; like the next four, it may be repeated\n"               \
    "  --direction WAY    only compress, or only decompress\n"                                     \
    "  --program NAME     only this program\n"                                                     \
    "  --label KEY=VALUE  only sites with this label; KEY alone takes any value\n"                 \
    "  --function TEXT    only stacks with this text in a frame's name\n"

/* Starts zeroed. A site must match one value of each criterion that has any. */
struct ct_filter {
    struct ct_arena arena;
    struct ct_list values[CT_CRITERIA];
};

void ct_take_filter_flag(struct ct_filter *filter, int flag);
/* Totals know only codec and direction, so the other criteria leave them as they are. */
void ct_filter_apply(const struct ct_filter *filter, comptrace_snapshot *snapshot);

enum { CT_FRAME_NAME_SIZE = 320 };
/* Its function, or its module and offset, which are put in the buffer. */
const char *ct_frame_name(const struct comptrace_frame *frame, char buffer[CT_FRAME_NAME_SIZE]);

/* Whether it is one of those that start every program or thread, and so tells nothing. */
bool ct_is_start_up_frame(const struct comptrace_frame *frame);
/* The nearest other caller that has a name, or NULL. */
const char *ct_nearest_function(const struct comptrace_site *site);

#endif
