/*
 * simulated CALLS SITES GROWTH [SEED]: reports a skewed workload through comptrace_begin, without
 * compressing. The first site's output is GROWTH percent larger.
 */
#include <comptrace.h>

#include "../test.h"

#pragma weak comptrace_begin
#pragma weak comptrace_end
#pragma weak comptrace_label_set

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    uint64_t seed = argc > 4 ? strtoull(argv[4], NULL, 10) : 0, sites = strtoull(argv[2], NULL, 10);
    double growth = 1 + strtod(argv[3], NULL) / 100;
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
        uint64_t site = (uint64_t)((double)sites * pow(next_fraction(&seed), 2));
        double size = 256 * pow(64, next_fraction(&seed)), ratio = 3 + next_fraction(&seed);
        char label[24];
        snprintf(label, sizeof label, "%ju", (uintmax_t)site);
        comptrace_label_set("site", label);
        struct comptrace_call call;
        comptrace_begin(&call, "model", COMPTRACE_COMPRESS, 1);
        comptrace_end(&call, (size_t)size, (size_t)(size / ratio * (site ? 1 : growth)), false);
    }
    return 0;
}
