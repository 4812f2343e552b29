/* What a recording lacks. */
#ifndef CT_CLI_MODEL_LOSSES_H
#define CT_CLI_MODEL_LOSSES_H

#include <stdint.h>

/* The calls that are not in the file, by cause. A recording's last record is this struct. */
struct ct_losses {
    uint64_t buffer_full, too_large, over_max_size, not_chosen;
    uint64_t frames_with_gaps;
};

#endif
