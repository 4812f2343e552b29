/* A saved profile, read twice and added up as `comptrace report` would. */
#include "fuzz.h"

#include "cli/model/merge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char cause[CT_CAUSE_SIZE];
    struct ct_symbolizer symbolizer = { 0 };
    comptrace_snapshot *sum = NULL;
    for (int round = 0; round < 2; round++) {
        comptrace_snapshot *part = ct_read_json((const char *)data, size, cause);
        REQUIRE(part || cause[0]);
        if (!part)
            return 0;
        sum = ct_merge(sum, part, &symbolizer);
    }
    check_outputs(ct_merge_finish(sum, &symbolizer));
    ct_snapshot_free(sum);
    ct_symbolizer_free(&symbolizer);
    return 0;
}
