/* Reading the kernel's samples, and counting those of each codec and calling stack. */
#ifndef CT_CLI_ENGINES_SCANNER_COLLECTOR_H
#define CT_CLI_ENGINES_SCANNER_COLLECTOR_H

#include "cli/engines/scanner/attribution.h"

/* The samples of one stack of one process. */
struct ct_tally {
    const struct ct_program *program;
    const char *thread; /* or NULL */
    struct ct_attribution found;
    bool is_cut;
    size_t depth;
    struct ct_code_point *const *callers;
    uint64_t samples;
};

/* Starts zeroed, but for `events.permission` and `attributor.symbolizer`. */
struct ct_collector {
    struct ct_events events;
    struct ct_processes processes;
    struct ct_attributor attributor;
    /* Names are read late, since the kernel's buffers would overflow meanwhile. */
    struct {
        struct ct_arena arena;
        struct ct_table by_stack;
        struct ct_list list;
        size_t size;
    } pending;
    struct ct_arena arena;
    struct ct_table tallies_by_key;
    struct ct_list tallies;
    uint64_t samples, lost_records; /* of all code */
    uint64_t cpu_ns;                /* that was watched; set at the end */
};

/* Every CT_READING_INTERVAL_NS. */
void ct_collect(struct ct_collector *collector);
/* Stops the events, and completes the tallies. */
void ct_collector_finish(struct ct_collector *collector, bool watched_whole_cpus);
/* After that, the CPU time that a sample stands for, with its part of those that were lost. */
double ct_sample_weight(const struct ct_collector *collector);
/* The symbolizer must have had its last use. */
void ct_collector_free(struct ct_collector *collector);

#endif
