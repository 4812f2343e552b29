/* The public calls that act on the whole profile. */
#include <string.h>

#include "base/os.h"
#include "process/own_snapshot.h"
#include "process/start.h"
#include "profile/ring.h"

static void switch_to(bool enabled)
{
    struct ct_profile *profile = ct_start();
    if (profile) {
        struct ct_host_state host_state = ct_host_state_save();
        ct_profile_set_option(profile, CT_ENABLED, enabled);
        ct_load_unwinder(profile);
        ct_host_state_restore(host_state);
    }
}

void comptrace_enable(void)
{
    switch_to(true);
}

void comptrace_disable(void)
{
    switch_to(false);
}

bool comptrace_is_enabled(void)
{
    return ct_is_enabled(ct_start());
}

void comptrace_reset(void)
{
    struct ct_profile *profile = ct_start();
    if (profile)
        ct_reset(profile);
}

comptrace_callback comptrace_set_callback(comptrace_callback callback)
{
    ct_start();
    return atomic_exchange(&ct_process->callback, callback);
}

size_t comptrace_ring_read(uint64_t *cursor, struct comptrace_record *records, size_t record_size,
                           size_t capacity, uint64_t *missed)
{
    const struct ct_profile *profile = ct_start();
    struct comptrace_record record;
    uint64_t skipped = 0;
    size_t count = 0;
    for (; profile && count < capacity && ct_ring_next(profile, cursor, &record, &skipped);
         count++) {
        char *place = (char *)records + count * record_size;
        memset(place, 0, record_size);
        memcpy(place, &record, CT_MIN(record_size, sizeof record));
    }
    if (missed)
        *missed = skipped;
    return count;
}
