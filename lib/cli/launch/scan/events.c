#include "cli/launch/scan/events.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* In the order of their bits. The last is the program counter. */
#if defined(__x86_64__)
#define REGISTER_BITS (1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP)
static const enum ct_register sampled_registers[] = { CT_FP, CT_SP };
#else
#define REGISTER_BITS (UINT64_C(0xf) << PERF_REG_ARM64_X29)
static const enum ct_register sampled_registers[] = { CT_FP, CT_LINK, CT_SP };
#endif

enum {
    SMALLEST_RING = 32 << 10,
    SMALLEST_STACK = 2 << 10,
    FILE_DESCRIPTORS = 512 /* kept for the files that samples fall in */
};

int ct_events_prepare(struct ct_events *events, struct ct_sampling_plan plan)
{
    int error = ct_rings_open(&events->rings, plan.ring_size, SMALLEST_RING);
    /* A smaller buffer must hold as many samples. */
    for (; plan.ring_size > events->rings.size; plan.ring_size /= 2)
        plan.stack_size = CT_MAX(plan.stack_size / 2, SMALLEST_STACK);
    events->plan = plan;
    events->descriptor_limit = SIZE_MAX;
    return error;
}

void ct_raise_descriptor_limit(struct ct_events *events)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    events->descriptor_limit = limit.rlim_cur - CT_MIN(limit.rlim_cur / 2, FILE_DESCRIPTORS);
}

static size_t count_of(const struct ct_events *events)
{
    return events->descriptors.size / sizeof(int);
}

static int descriptor(const struct ct_events *events, size_t index)
{
    return ((const int *)events->descriptors.bytes)[index];
}

static void close_after(struct ct_events *events, size_t count)
{
    for (; count_of(events) > count; events->descriptors.size -= sizeof(int))
        close(descriptor(events, count_of(events) - 1));
}

static struct perf_event_attr attributes_for(const struct ct_events *events, pid_t thread)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = events->plan.period_ns,
        .sample_type = CT_RECORD_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                       PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTER_BITS,
        .sample_stack_user = (uint32_t)events->plan.stack_size,
        .read_format = events->permission.counts_lost_records ? CT_FORMAT_LOST : 0,
        .disabled = thread == CT_OUR_NEXT_CHILDREN,
        .enable_on_exec = thread == CT_OUR_NEXT_CHILDREN,
        .inherit = thread != CT_WHOLE_CPUS,
        .exclude_kernel = !events->permission.samples_kernel,
        .exclude_idle = true,
        .exclude_callchain_kernel = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CT_RECORD_CLOCK,
    };
}

int ct_events_watch(struct ct_events *events, pid_t thread)
{
    const struct ct_rings *rings = &events->rings;
    struct perf_event_attr attributes = attributes_for(events, thread);
    size_t count_before = count_of(events);
    int error = count_before + 2 * rings->count > events->descriptor_limit ? -EMFILE : 0;
    for (size_t i = 0; i < rings->count && !error; i++) {
        int fd = ct_perf_event_open(&attributes, thread, rings->items[i].cpu);
        if (fd >= 0)
            ct_buffer_add(&events->descriptors, &fd, sizeof fd);
        error = fd < 0 ? fd : ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->items[i].fd) ? -errno : 0;
    }
    if (error)
        close_after(events, count_before);
    return error;
}

bool ct_events_have_ended(struct ct_events *events)
{
    for (; events->ended_count < count_of(events); events->ended_count++) {
        struct pollfd event = { .fd = descriptor(events, events->ended_count) };
        if (poll(&event, 1, 0) != 1 || !(event.revents & POLLHUP))
            return false;
    }
    return true;
}

struct ct_event_counts ct_events_stop(struct ct_events *events)
{
    struct ct_event_counts counts = { 0 };
    for (size_t i = 0; i < count_of(events); i++) {
        uint64_t values[2] = { 0 };
        ioctl(descriptor(events, i), PERF_EVENT_IOC_DISABLE, 0);
        if (read(descriptor(events, i), values, sizeof values) > 0) {
            counts.cpu_ns += values[0];
            counts.lost_records += values[1];
        }
    }
    close_after(events, 0);
    return counts;
}

void ct_events_close(struct ct_events *events)
{
    close_after(events, 0);
    free(events->descriptors.bytes);
    events->descriptors = (struct ct_buffer){ 0 };
    ct_rings_close(&events->rings);
}

struct ct_cpu_sample ct_parse_sample(const struct perf_event_header *record)
{
    const uint64_t *word = (const uint64_t *)(record + 1);
    struct ct_cpu_sample sample = {
        .pid = (pid_t)(uint32_t)*word,
        .thread = (pid_t)(*word >> 32),
        .is_in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER
    };
    word += 2; /* past the time */
    /* The chain starts with a marker and the program counter. */
    size_t length = *word++, skipped = CT_MIN(length, 2);
    sample.chain = word + skipped;
    sample.chain_length = length - skipped;
    word += length;
    uint64_t abi = *word++;
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return sample;
    for (size_t i = 0; i < CT_COUNT(sampled_registers); i++)
        sample.registers[sampled_registers[i]] = *word++;
    sample.pc = *word++;
    /* The room for the stack is followed by how much of it was filled. */
    size_t room = *word++;
    if (room && abi == PERF_SAMPLE_REGS_ABI_64)
        sample.stack = (struct ct_bytes){ (const uint8_t *)word, word[room / sizeof *word] };
    return sample;
}
