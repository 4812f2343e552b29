#include "profile/call_buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/syscall.h"

enum { RETRY_LIMIT = 1000, SLEEP_NS = 1000000, SLEEPS_WITHOUT_HEARTBEAT = 3000 };
#define WRITER_TIMEOUT_NS (2 * CT_NS_PER_SECOND)

/* Between an entry's stamp (its position plus one, stored last) and its payload. */
struct entry {
    uint64_t checksum;
    struct ct_recorded_call call;
};

enum { ENTRY_START = sizeof(uint64_t), PAYLOAD_START = ENTRY_START + sizeof(struct entry) };

int ct_call_buffer_attach(struct ct_call_buffer *buffer, const char *path)
{
    struct stat status;
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    bool is_fit = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                  status.st_size > CT_CALL_BUFFER_START &&
                  status.st_size % CT_ENTRY_ALIGNMENT == 0 &&
                  (status.st_uid == geteuid() || status.st_uid == 0);
    char *mapping =
        is_fit ? mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
               : MAP_FAILED;
    int error = mapping != MAP_FAILED ? 0 : is_fit ? -errno : -EPERM;
    close(fd);
    if (!error && memcmp(mapping, CT_CALL_BUFFER_MAGIC, strlen(CT_CALL_BUFFER_MAGIC)) != 0) {
        munmap(mapping, (size_t)status.st_size);
        error = -EPROTO;
    }
    if (!error)
        *buffer =
            (struct ct_call_buffer){ .header = (struct ct_call_buffer_header *)mapping,
                                     .ring = mapping + CT_CALL_BUFFER_START,
                                     .capacity = (uint64_t)status.st_size - CT_CALL_BUFFER_START };
    return error;
}

/* 0 for a call that is too large. */
static uint64_t entry_size(const struct ct_call_buffer *buffer, const struct ct_recorded_call *call)
{
    uint64_t most = buffer->capacity / 2, payload = ct_payload_size(call);
    if (payload &&
        (call->uncompressed_bytes > most || payload > most || payload < call->uncompressed_bytes))
        return 0;
    return (PAYLOAD_START + payload + CT_ENTRY_ALIGNMENT - 1) & ~(uint64_t)(CT_ENTRY_ALIGNMENT - 1);
}

static ct_word *stamp_at(const struct ct_call_buffer *buffer, uint64_t position)
{
    return (ct_word *)(buffer->ring + position % buffer->capacity);
}

static uint64_t checksum_of(const struct ct_recorded_call *call, const void *uncompressed,
                            const void *compressed)
{
    uint64_t sum = ct_hash(call, sizeof *call, 0), payload = ct_payload_size(call);
    return payload ? ct_hash(compressed, payload - call->uncompressed_bytes,
                             ct_hash(uncompressed, call->uncompressed_bytes, sum))
                   : sum;
}

/* The raw system call is no cancellation point. False if the reader seems to be dead. */
static bool sleep_for_reader(struct ct_call_buffer_header *header, uint64_t *heartbeat,
                             unsigned *sleeps)
{
    CT_SYSCALL(SYS_nanosleep, (long)&(struct timespec){ .tv_nsec = SLEEP_NS });
    uint64_t latest = CT_LOAD(header->heartbeat);
    *sleeps = latest == *heartbeat ? *sleeps + 1 : 0;
    *heartbeat = latest;
    if (*sleeps == SLEEPS_WITHOUT_HEARTBEAT)
        CT_STORE(header->closed, true);
    return *sleeps < SLEEPS_WITHOUT_HEARTBEAT;
}

static bool reserve(struct ct_call_buffer *buffer, uint64_t size, uint64_t *position)
{
    struct ct_call_buffer_header *header = buffer->header;
    uint64_t heartbeat = 0;
    for (unsigned tries = 0, sleeps = 0; !CT_LOAD(header->closed);) {
        /* Acquire: the reader is done with all that lies before. */
        uint64_t read = atomic_load_explicit(&header->read, memory_order_acquire);
        *position = CT_LOAD(header->written);
        bool has_room =
            *position - read <= buffer->capacity - size && *position % CT_ENTRY_ALIGNMENT == 0;
        if (has_room &&
            atomic_compare_exchange_strong(&header->written, position, *position + size))
            return true;
        if (has_room && ++tries < RETRY_LIMIT)
            continue;
        if (!CT_LOAD(header->writers_wait) || !sleep_for_reader(header, &heartbeat, &sleeps))
            break;
    }
    return false;
}

static void copy_in(struct ct_call_buffer *buffer, uint64_t position, const void *bytes,
                    uint64_t size)
{
    uint64_t offset = position % buffer->capacity, first = CT_MIN(size, buffer->capacity - offset);
    if (size) {
        memcpy(buffer->ring + offset, bytes, first);
        memcpy(buffer->ring, (const char *)bytes + first, size - first);
    }
}

void ct_call_buffer_put(struct ct_call_buffer *buffer, const struct ct_recorded_call *call,
                        const void *uncompressed, const void *compressed)
{
    uint64_t size = entry_size(buffer, call), payload = ct_payload_size(call), position;
    if (!size)
        CT_ADD(buffer->header->too_large, 1);
    if (!size || size > buffer->capacity || !reserve(buffer, size, &position))
        return;
    uint64_t checksum = checksum_of(call, uncompressed, compressed);
    copy_in(buffer, position + ENTRY_START, &checksum, sizeof checksum);
    copy_in(buffer, position + ENTRY_START + offsetof(struct entry, call), call, sizeof *call);
    if (payload) {
        copy_in(buffer, position + PAYLOAD_START, uncompressed, call->uncompressed_bytes);
        copy_in(buffer, position + PAYLOAD_START + call->uncompressed_bytes, compressed,
                payload - call->uncompressed_bytes);
    }
    atomic_store_explicit(stamp_at(buffer, position), position + 1, memory_order_release);
}

static void copy_out(const struct ct_call_buffer *buffer, uint64_t position, void *bytes,
                     uint64_t size)
{
    uint64_t offset = position % buffer->capacity, first = CT_MIN(size, buffer->capacity - offset);
    memcpy(bytes, buffer->ring + offset, first);
    memcpy((char *)bytes + first, buffer->ring, size - first);
}

/* Returns the entry's size, or 0 if it is damaged. */
static uint64_t read_entry(const struct ct_call_buffer *buffer, struct ct_recorded_call *call,
                           char *payload)
{
    struct entry entry;
    copy_out(buffer, buffer->position + ENTRY_START, &entry, sizeof entry);
    *call = entry.call;
    uint64_t size = entry_size(buffer, call), payload_size = ct_payload_size(call);
    if (!size)
        return 0;
    copy_out(buffer, buffer->position + PAYLOAD_START, payload, payload_size);
    return checksum_of(call, payload, payload + (payload_size ? call->uncompressed_bytes : 0)) ==
                   entry.checksum
               ? size
               : 0;
}

/* What was reserved long ago and is still unfinished will stay so. */
static bool may_pass_over(struct ct_call_buffer *buffer, uint64_t written)
{
    if (buffer->position >= buffer->written_when_stuck) {
        buffer->written_when_stuck = written;
        buffer->stuck_since_ns = ct_now_ns();
    }
    return ct_now_ns() - buffer->stuck_since_ns > WRITER_TIMEOUT_NS;
}

bool ct_call_buffer_take(struct ct_call_buffer *buffer, struct ct_recorded_call *call,
                         char *payload, bool writers_are_gone)
{
    uint64_t written = CT_LOAD(buffer->header->written), size = 0;
    if (written - buffer->position > buffer->capacity ||
        written % CT_ENTRY_ALIGNMENT) { /* overwritten */
        CT_STORE(buffer->header->written, buffer->position);
        written = buffer->position;
    }
    for (bool is_passing = false; !size && buffer->position < written;
         buffer->position += size ? size : CT_ENTRY_ALIGNMENT) {
        if (atomic_load_explicit(stamp_at(buffer, buffer->position), memory_order_acquire) ==
            buffer->position + 1)
            size = read_entry(buffer, call, payload);
        else if (is_passing && buffer->position < buffer->written_when_stuck)
            continue;
        else if (!writers_are_gone && !(is_passing = may_pass_over(buffer, written)))
            break;
    }
    atomic_store_explicit(&buffer->header->read, buffer->position, memory_order_release);
    return size;
}
