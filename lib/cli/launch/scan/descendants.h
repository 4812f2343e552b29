/* Finding what our descendants run by looking in /proc now and then, where perf is refused. */
#ifndef CT_CLI_LAUNCH_SCAN_DESCENDANTS_H
#define CT_CLI_LAUNCH_SCAN_DESCENDANTS_H

#include "cli/launch/scan/processes.h"

/* A file that a program had mapped. */
struct ct_sighting {
    const struct ct_program *program;
    struct ct_code_file *file;
};

/* Starts zeroed. */
struct ct_descendants {
    struct ct_arena arena, arena_of_last_look;
    struct ct_table last_look;        /* from each pid to what it was running */
    struct ct_table sightings_by_key; /* one for each file and program's name */
    struct ct_list sightings;
    uint64_t first_look_ns, next_look_ns;
};

/* Does nothing until it is time. Looks get rarer, so that they take little CPU time. */
void ct_look_for_descendants(struct ct_descendants *descendants, struct ct_processes *processes);
void ct_descendants_free(struct ct_descendants *descendants);

#endif
