/*
 * Telling from outside whether a live file's processes still run. Each takes a shared lock on one
 * byte, whose offset is the time at which it came. The lock belongs to the open file, which the
 * mapping keeps, so it needs no descriptor, passes to children, and ends with the last of them.
 */
#ifndef CT_PROFILE_WRITERS_H
#define CT_PROFILE_WRITERS_H

#include <stdint.h>

/* For a descriptor that has been mapped. It never waits, and a failure does no harm. */
void ct_announce_writer(int fd);

/* When the oldest that still runs announced itself, as Unix time in ns; or 0 if there is none. */
uint64_t ct_oldest_writer(int fd);

#endif
