#include "profile/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

/* The payload is the record without its sequence number. */
#define PAYLOAD_START offsetof(struct comptrace_record, unix_ns)
#define PAYLOAD_SIZE (sizeof(struct comptrace_record) - PAYLOAD_START)

_Static_assert(PAYLOAD_SIZE <= sizeof(uint64_t) * CT_RING_PAYLOAD_WORDS, "a record fits its slot");

/* An unfinished slot is given up once a later one is this old: its writer must have died. */
#define WRITER_TIMEOUT_NS CT_NS_PER_SECOND

/* Catches a slot that two writers a lap apart wrote at once, or that changed under a reader. */
static uint64_t checksum(uint64_t stamp, const uint64_t payload[CT_RING_PAYLOAD_WORDS])
{
#pragma GCC unroll 16
    for (size_t i = 0; i < CT_RING_PAYLOAD_WORDS; i++)
        stamp = (stamp ^ stamp >> 32) * UINT64_C(0x9e3779b97f4a7c15) + payload[i];
    return stamp;
}

CT_HOT void ct_ring_add(struct ct_profile *profile, const struct comptrace_record *record)
{
    uint64_t payload[CT_RING_PAYLOAD_WORDS] = { 0 };
    memcpy(payload, (const char *)record + PAYLOAD_START, PAYLOAD_SIZE);
    uint64_t sequence = CT_ADD(profile->header->ring_head, 1);
    struct ct_ring_slot *slot = &profile->ring[sequence & (profile->ring_count - 1)];
    for (size_t i = 0; i < CT_RING_PAYLOAD_WORDS; i++)
        CT_STORE(slot->payload[i], payload[i]);
    CT_STORE(slot->check, checksum(sequence + 1, payload));
    atomic_store_explicit(&slot->stamp, sequence + 1, memory_order_release);
}

enum slot_state { UNFINISHED, LOST, READ };

static enum slot_state read_slot(const struct ct_profile *profile, uint64_t sequence,
                                 struct comptrace_record *record)
{
    const struct ct_ring_slot *slot = &profile->ring[sequence & (profile->ring_count - 1)];
    uint64_t stamp = atomic_load_explicit(&slot->stamp, memory_order_acquire);
    if (stamp != sequence + 1)
        return stamp <= sequence ? UNFINISHED : LOST;
    uint64_t payload[CT_RING_PAYLOAD_WORDS];
    ct_words_load(payload, slot->payload, sizeof payload);
    if (CT_LOAD(slot->check) != checksum(stamp, payload))
        return LOST;
    memcpy((char *)record + PAYLOAD_START, payload, PAYLOAD_SIZE);
    record->sequence = sequence;
    record->codec[sizeof record->codec - 1] = '\0';
    return READ;
}

static bool is_abandoned(const struct ct_profile *profile, uint64_t sequence, uint64_t head)
{
    struct comptrace_record later;
    while (++sequence != head)
        if (read_slot(profile, sequence, &later) == READ)
            return ct_unix_ns() - later.unix_ns > WRITER_TIMEOUT_NS;
    return false;
}

bool ct_ring_next(const struct ct_profile *profile, uint64_t *cursor,
                  struct comptrace_record *record, uint64_t *missed)
{
    uint64_t head = CT_LOAD(profile->header->ring_head);
    if (*cursor > head) /* a cursor from another profile, such as the parent's */
        *cursor = 0;
    if (head - *cursor > profile->ring_count) {
        *missed += head - profile->ring_count - *cursor;
        *cursor = head - profile->ring_count;
    }
    for (; *cursor != head; ++*missed) {
        enum slot_state state = read_slot(profile, *cursor, record);
        if (state == UNFINISHED && !is_abandoned(profile, *cursor, head))
            break;
        ++*cursor;
        if (state == READ)
            return true;
    }
    return false;
}

void ct_ring_clear(struct ct_profile *profile)
{
    uint64_t written = CT_LOAD(profile->header->ring_head);
    CT_STORE(profile->header->ring_head, 0);
    /* Dropping the pages is cheaper in a forked child than copying each one to clear it. */
    size_t size = CT_MIN(written, profile->ring_count) * sizeof(struct ct_ring_slot);
    if (size && (getpagesize() != CT_HEADER_SIZE || madvise(profile->ring, size, MADV_DONTNEED)))
        memset(profile->ring, 0, size);
}
