/* The calls that the benchmarks make. */
#ifndef WORK_H
#define WORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MIX_SITES = 20, STACK_FRAMES = 21 };

/* `size` is 0 for the fleet mix. Exits if there is no such work. */
void work_prepare(const char *name, size_t size);
/* Calls the codec's own functions, past any wrapper, on this thread. */
void work_bypass(bool bypass);
/* The same seed gives the same calls. Returns the nanoseconds that they took. */
uint64_t work_run(uint64_t seed, size_t calls);

/* One call between two raises of SIGUSR1, for tests/programs/stepper.c. */
void work_run_marked(void);

/* Spreads the calls over this many stacks, each STACK_FRAMES deep. The mix has MIX_SITES. */
void work_spread(size_t stacks);
/* Puts a frame that needs a DWARF expression into each of those stacks. */
void work_realign(void);
/* Called in place of the codec, on the same stacks, unless NULL. */
void work_substitute(void (*function)(void));
/* From now on each call has its stack's number as the label `site`, and is timed into that place.
 */
void work_clock_each(uint64_t nanoseconds[MIX_SITES]);

#endif
