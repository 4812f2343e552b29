#include "profile/call_buffer.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/syscall.h"

enum { RETRY_LIMIT = 1000, SLEEP_NS = 1000000, SLEEPS_WITHOUT_HEARTBEAT = 3000 };
#define WRITER_TIMEOUT_NS (2 * CT_NS_PER_SECOND)

/* Between an entry's stamp (its position plus one, stored last) and its payload. */
struct entry {
    uint64_t checksum; /* of the rest, and of the payload */
    struct ct_call_part part;
    struct ct_recorded_call call;
};

enum { ENTRY_START = sizeof(uint64_t), PAYLOAD_START = ENTRY_START + sizeof(struct entry) };

static bool is_too_large(const struct ct_recorded_call *call, uint64_t most)
{
    uint64_t payload = ct_payload_size(call);
    return !(call->flags & CT_CALL_NO_BYTES) &&
           (payload > most || payload < call->uncompressed_bytes);
}

static uint64_t entry_size(const struct entry *entry)
{
    return (PAYLOAD_START + entry->part.size + CT_ENTRY_ALIGNMENT - 1) &
           ~(uint64_t)(CT_ENTRY_ALIGNMENT - 1);
}

/* How many of the entry's bytes are uncompressed ones. They come first. */
static uint64_t uncompressed_size(const struct entry *entry)
{
    uint64_t all = entry->call.uncompressed_bytes;
    return CT_MIN(all - CT_MIN(entry->part.offset, all), entry->part.size);
}

static ct_word *stamp_at(const struct ct_call_buffer *buffer, uint64_t position)
{
    return (ct_word *)(buffer->ring + position % buffer->capacity);
}

static uint64_t checksum_of(const struct entry *entry, const void *uncompressed,
                            const void *compressed)
{
    uint64_t first = uncompressed_size(entry), second = entry->part.size - first;
    uint64_t sum =
        ct_hash(&entry->call, sizeof entry->call, ct_hash(&entry->part, sizeof entry->part, 0));
    sum = first ? ct_hash(uncompressed, first, sum) : sum;
    return second ? ct_hash(compressed, second, sum) : sum;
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

static bool put_entry(struct ct_call_buffer *buffer, struct entry *entry, const char *uncompressed,
                      const char *compressed)
{
    struct ct_call_part *part = &entry->part;
    uint64_t first = uncompressed_size(entry), second = part->size - first, position;
    if (entry_size(entry) > buffer->capacity || !reserve(buffer, entry_size(entry), &position))
        return false;
    if (first)
        uncompressed += part->offset;
    if (second)
        compressed += part->offset + first - entry->call.uncompressed_bytes;
    if (!part->offset)
        part->call_id = position;
    entry->checksum = checksum_of(entry, uncompressed, compressed);
    copy_in(buffer, position + ENTRY_START, entry, sizeof *entry);
    copy_in(buffer, position + PAYLOAD_START, uncompressed, first);
    copy_in(buffer, position + PAYLOAD_START + first, compressed, second);
    atomic_store_explicit(stamp_at(buffer, position), position + 1, memory_order_release);
    return true;
}

bool ct_call_buffer_put(struct ct_call_buffer *buffer, const struct ct_recorded_call *call,
                        const void *uncompressed, const void *compressed)
{
    uint64_t half = buffer->capacity / 2, payload = ct_payload_size(call);
    if (is_too_large(call, CT_LOAD(buffer->header->writers_wait) ? CT_LARGEST_PAYLOAD : half)) {
        CT_ADD(buffer->header->too_large, 1);
        return false;
    }
    /* Parts are smaller than they could be, so that one is written while another is read. */
    uint64_t part_size = payload > half ? half / 2 : payload;
    struct entry entry = { .call = *call };
    do {
        entry.part.size = CT_MIN(part_size, payload - entry.part.offset);
        if (!put_entry(buffer, &entry, uncompressed, compressed))
            return false;
    } while ((entry.part.offset += entry.part.size) < payload);
    return true;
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
                           struct ct_call_part *part, char *bytes)
{
    struct entry entry;
    copy_out(buffer, buffer->position + ENTRY_START, &entry, sizeof entry);
    *call = entry.call;
    *part = entry.part;
    uint64_t payload = ct_payload_size(call);
    if (is_too_large(call, CT_LARGEST_PAYLOAD) || part->size > buffer->capacity / 2 ||
        part->offset > payload || part->size > payload - part->offset)
        return 0;
    copy_out(buffer, buffer->position + PAYLOAD_START, bytes, part->size);
    return checksum_of(&entry, bytes, bytes + uncompressed_size(&entry)) == entry.checksum
               ? entry_size(&entry)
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
                         struct ct_call_part *part, char *bytes, bool writers_are_gone)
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
            size = read_entry(buffer, call, part, bytes);
        else if (is_passing && buffer->position < buffer->written_when_stuck)
            continue;
        else if (!writers_are_gone && !(is_passing = may_pass_over(buffer, written)))
            break;
    }
    atomic_store_explicit(&buffer->header->read, buffer->position, memory_order_release);
    return size;
}
