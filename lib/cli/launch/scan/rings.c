#include "cli/launch/scan/rings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compiler.h"
#include "cli/launch/scan/permission.h"
#include "cli/support/buffer.h"

enum { LARGEST_RECORD = 1 << 16, SAMPLE_TIME_OFFSET = 16 };

/* From a list such as 0-3,8. */
static struct ct_buffer rings_for_online_cpus(void)
{
    char list[4096], *rest = list;
    FILE *file = fopen("/sys/devices/system/cpu/online", "re");
    if (!file || !fgets(list, sizeof list, file))
        snprintf(list, sizeof list, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    if (file)
        fclose(file);
    struct ct_buffer rings = { 0 };
    do {
        long cpu = strtol(rest, &rest, 10), last = *rest == '-' ? strtol(rest + 1, &rest, 10) : cpu;
        for (; cpu <= last; cpu++)
            ct_buffer_add(&rings, &(struct ct_ring){ .cpu = (int)cpu }, sizeof(struct ct_ring));
    } while (*rest++ == ',');
    return rings;
}

size_t ct_count_cpus(void)
{
    struct ct_buffer rings = rings_for_online_cpus();
    free(rings.bytes);
    return CT_MAX(rings.size / sizeof(struct ct_ring), 1);
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* An idle event of our own holds the buffer, so that it outlives any thread that is watched. */
static int open_ring(struct ct_ring *ring, size_t size)
{
    struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_DUMMY,
                                          .disabled = true,
                                          .exclude_kernel = true,
                                          .use_clockid = true,
                                          .clockid = CT_RECORD_CLOCK };
    ring->fd = ct_perf_event_open(&attributes, 0, ring->cpu);
    if (ring->fd < 0)
        return ring->fd;
    ring->control = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (ring->control != MAP_FAILED)
        return 0;
    int error = errno == EPERM || errno == ENOMEM ? ENOBUFS : errno;
    close(ring->fd);
    return -error;
}

static void unmap_all(struct ct_rings *rings)
{
    for (; rings->count; rings->count--) {
        munmap(rings->items[rings->count - 1].control, page_size() + rings->size);
        close(rings->items[rings->count - 1].fd);
    }
}

int ct_rings_open(struct ct_rings *rings, size_t size, size_t least)
{
    struct ct_buffer all = rings_for_online_cpus();
    *rings = (struct ct_rings){ .items = (struct ct_ring *)all.bytes,
                                .cpu_count = all.size / sizeof *rings->items,
                                .record = ct_check_alloc(malloc(LARGEST_RECORD)) };
    for (rings->size = CT_MAX(size, page_size());; rings->size /= 2) {
        int error = 0;
        while (rings->count < rings->cpu_count &&
               !(error = open_ring(&rings->items[rings->count], rings->size)))
            rings->count++;
        if (error != -ENOBUFS)
            return error;
        if (rings->size <= CT_MAX(least, page_size()))
            return rings->count ? 0 : error;
        unmap_all(rings);
    }
}

void ct_rings_close(struct ct_rings *rings)
{
    unmap_all(rings);
    free(rings->items);
    free(rings->record);
    *rings = (struct ct_rings){ 0 };
}

static const void *bytes_at(const struct ct_rings *rings, const struct ct_ring *ring,
                            uint64_t place)
{
    return (const char *)ring->control + page_size() + place % rings->size;
}

static uint64_t time_of_next(const struct ct_rings *rings, const struct ct_ring *ring)
{
    const struct perf_event_header *record = bytes_at(rings, ring, ring->tail);
    uint64_t offset =
        record->type == PERF_RECORD_SAMPLE ? SAMPLE_TIME_OFFSET : record->size - sizeof(uint64_t);
    return *(const uint64_t *)bytes_at(rings, ring, ring->tail + offset);
}

/* NULL once all that is due has been read. */
static struct ct_ring *earliest_ring(const struct ct_rings *rings)
{
    struct ct_ring *earliest = NULL;
    bool is_any_due = false;
    for (struct ct_ring *ring = rings->items; ring < rings->items + rings->count; ring++) {
        is_any_due |= ring->tail < ring->due;
        if (ring->tail < ring->head &&
            (!earliest || time_of_next(rings, ring) < time_of_next(rings, earliest)))
            earliest = ring;
    }
    return is_any_due ? earliest : NULL;
}

void ct_rings_read(struct ct_rings *rings, ct_record_reader *read, void *context)
{
    /*
     * A thread may map a file on one CPU and run it on another. Whatever led to a record of the
     * first pass is there by the second.
     */
    for (size_t i = 0; i < rings->count; i++)
        rings->items[i].due =
            __atomic_load_n(&rings->items[i].control->data_head, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < rings->count; i++)
        rings->items[i].head =
            __atomic_load_n(&rings->items[i].control->data_head, __ATOMIC_ACQUIRE);
    for (struct ct_ring *ring; (ring = earliest_ring(rings));) {
        const struct perf_event_header *record = bytes_at(rings, ring, ring->tail);
        size_t size = record->size, before_end = rings->size - ring->tail % rings->size;
        if (size > before_end) {
            memcpy(rings->record, record, before_end);
            memcpy((char *)rings->record + before_end, bytes_at(rings, ring, 0), size - before_end);
            record = (const struct perf_event_header *)rings->record;
        }
        read(context, record);
        ring->tail += size;
        __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    }
}
