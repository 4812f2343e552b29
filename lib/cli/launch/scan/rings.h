/* The kernel's buffers of perf records, one for each CPU, read in the order of their times. */
#ifndef CT_CLI_LAUNCH_SCAN_RINGS_H
#define CT_CLI_LAUNCH_SCAN_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* What every event must use, so that a record's time is where it is looked for. */
#define CT_RECORD_CLOCK CLOCK_MONOTONIC
#define CT_RECORD_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct ct_ring {
    int cpu, fd;
    struct perf_event_mmap_page *control;
    uint64_t tail, due, head;
};

struct ct_rings {
    struct ct_ring *items;
    size_t count, size;
    size_t cpu_count; /* more than `count` if locked memory was short */
    uint64_t *record; /* room for one that wraps around */
};

size_t ct_count_cpus(void);

/*
 * Halves the size, down to `least`, until the limit on locked memory allows it. Returns 0, or
 * -errno if no CPU has one: -ENOBUFS for that limit. Close them in any case.
 */
int ct_rings_open(struct ct_rings *rings, size_t size, size_t least);
void ct_rings_close(struct ct_rings *rings);

typedef void ct_record_reader(void *context, const struct perf_event_header *record);
void ct_rings_read(struct ct_rings *rings, ct_record_reader *read, void *context);

#endif
