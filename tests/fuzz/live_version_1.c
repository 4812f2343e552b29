/*
 * A live file of version 1 that someone has scribbled on. It starts as the release's own sample,
 * because a key's hash would stop plain mutations from making a site.
 */
#include "fuzz.h"

#include <zlib.h>

#include "cli/formats/live_version_1.h"
#include "cli/input/live_files.h"
#include "profile/ring.h"

struct step {
    uint8_t offset[3], length;
    uint8_t bytes[12];
};

static const char *sample(void)
{
    static char bytes[CT_SMALLEST_PROFILE];
    if (!bytes[0]) {
        gzFile file = gzopen("tests/compatibility/formats/live-1.gz", "rb");
        REQUIRE(file && gzread(file, bytes, sizeof bytes) == sizeof bytes);
        gzclose(file);
    }
    return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *mapping = memcpy(aligned_alloc(64, CT_SMALLEST_PROFILE), sample(), CT_SMALLEST_PROFILE);
    struct ct_profile file = { .header = (struct ct_header *)mapping, .size = CT_SMALLEST_PROFILE };
    ct_version_1_find_ring(&file);
    for (struct step step; size >= sizeof step; data += sizeof step, size -= sizeof step) {
        memcpy(&step, data, sizeof step);
        size_t start = (size_t)(step.offset[0] << 16 | step.offset[1] << 8 | step.offset[2]);
        if (step.length == UINT8_MAX)
            ct_version_1_reset(&file);
        else
            memcpy(mapping + start % (file.size - sizeof step.bytes), step.bytes,
                   step.length % sizeof step.bytes);
    }
    uint64_t cursor = 0, missed = 0;
    struct comptrace_record record;
    for (size_t count = 0; ct_ring_next(&file, &cursor, &record, &missed); count++)
        REQUIRE(count < file.ring_count);
    REQUIRE(ct_version_1_count_sites(&file).sites <= ct_version_1_site_capacity(&file));
    comptrace_snapshot *snapshot = ct_load_mapping(&file);
    check_outputs(snapshot);
    ct_snapshot_free(snapshot);
    free(mapping);
    return 0;
}
