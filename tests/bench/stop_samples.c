/* stop_samples LIVE_FILE: makes the next countdown endless, and leaves all else as `overhead` has
 * it. */
#include <fcntl.h>
#include <unistd.h>

#include "profile/layout.h"
#include "sampler/sampler.h"

int main(int argc, char **argv)
{
    const uint64_t period = CT_LONGEST_PERIOD;
    return argc != 2 || pwrite(open(argv[1], O_WRONLY), &period, sizeof period,
                               offsetof(struct ct_header, budget.period)) != sizeof period;
}
