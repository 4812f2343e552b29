/* Sampling the CPU clock of threads or of whole CPUs, with perf_event_open. */
#ifndef CT_CLI_LAUNCH_SCAN_EVENTS_H
#define CT_CLI_LAUNCH_SCAN_EVENTS_H

#include "cli/launch/scan/permission.h"
#include "cli/launch/scan/rings.h"
#include "cli/support/buffer.h"
#include "cli/symbols/unwind_rules.h"

/* How often the records must be read. */
#define CT_READING_INTERVAL_NS UINT64_C(10000000)

struct ct_sampling_plan {
    uint64_t period_ns;
    size_t stack_size; /* that each sample copies */
    size_t ring_size;  /* a power of two */
};

struct ct_events {
    struct ct_permission permission;
    struct ct_sampling_plan plan; /* as far as locked memory allows it */
    struct ct_rings rings;
    struct ct_buffer descriptors; /* int */
    size_t ended_count;           /* the first ones, whose threads and descendants have all ended */
    size_t descriptor_limit;
};

/* For ct_events_watch, beside the ids of threads. */
enum { CT_WHOLE_CPUS = -1, CT_OUR_NEXT_CHILDREN = 0 };

/* With `permission` set. Both return 0 or -errno, the first as ct_rings_open does. */
int ct_events_prepare(struct ct_events *events, struct ct_sampling_plan plan);
/* On all CPUs or none. A thread's new threads and children are watched too. */
int ct_events_watch(struct ct_events *events, pid_t thread);

/* Not before starting a command, which would inherit the limit. */
void ct_raise_descriptor_limit(struct ct_events *events);

bool ct_events_have_ended(struct ct_events *events);

struct ct_event_counts {
    uint64_t cpu_ns;
    uint64_t lost_records; /* 0 where the kernel does not count them */
};

/* The records that are left can still be read. */
struct ct_event_counts ct_events_stop(struct ct_events *events);
void ct_events_close(struct ct_events *events);

struct ct_cpu_sample {
    pid_t pid, thread;
    bool is_in_kernel;
    uint64_t pc; /* in the program; 0 in a thread of the kernel's */
    uint64_t registers[CT_REGISTERS];
    struct ct_bytes stack; /* from the stack pointer up */
    /* The return addresses that the kernel found by frame pointers, in the whole stack. */
    const uint64_t *chain;
    size_t chain_length;
};

/* It points into the record. */
struct ct_cpu_sample ct_parse_sample(const struct perf_event_header *record);

#endif
