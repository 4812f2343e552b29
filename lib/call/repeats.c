#include "call/repeats.h"

#include <string.h>

#include "base/cache.h"

enum {
    END_SIZE = 128,
    SLOTS = 8192,
    PIECES = 16,
    PIECE_SIZE = 8192,
    SHORTEST_RECHECK_PERIOD = 32,
    NS_FOR_A_RECHECK = 1024, /* of `untimed_limit_ns`, which grows as the budget shrinks */
    AGREEMENTS_FOR_TRUST = 32,
    EAGER_HASHES = 16,
    HEAD_SIZE = 256,
    FIRST_CHECKPOINT = 1024,
    NS_FOR_A_BYTE = 4 /* of compressed input, at the least */
};

#define ODD_CONSTANT UINT64_C(0x9e3779b97f4a7c15)

CT_TABLE static struct ct_cache_slot fingerprints[SLOTS];

static CT_INLINE bool is_all_ends(struct ct_bytes bytes)
{
    return bytes.size <= 2 * (size_t)END_SIZE;
}

CT_HOT uint64_t ct_hash_ends(struct ct_bytes bytes, uint64_t seed)
{
    if (is_all_ends(bytes))
        return ct_hash(bytes.start, bytes.size, seed);
    return ct_hash((const uint8_t *)bytes.start + bytes.size - END_SIZE, END_SIZE,
                   ct_hash(bytes.start, END_SIZE, seed));
}

bool ct_is_repeated_dictionary(struct ct_bytes dictionary)
{
    uint64_t key = ct_hash_ends(dictionary, ~dictionary.size);
    if (ct_cache_get(fingerprints, SLOTS, key))
        return true;
    ct_cache_put(fingerprints, SLOTS, key, true);
    return false;
}

/*
 * Work is told apart by a key from a few of its bytes, and hashed throughout only when that key has
 * been seen before. A key that turns out to stand for different bytes is given up on.
 */
enum state { UNSEEN, SEEN, AMBIGUOUS, HASHED, CONFIRMED, HASHED_AT_ONCE, STATE = 7 };

/* `held` is the key's value so far, which is neither UNSEEN nor AMBIGUOUS. */
static enum state compare(uint64_t key, uint64_t held, uint64_t hash)
{
    hash &= ~(uint64_t)STATE;
    enum state next = held == SEEN                        ? HASHED
                      : hash == (held & ~(uint64_t)STATE) ? CONFIRMED
                                                          : AMBIGUOUS;
    ct_cache_put(fingerprints, SLOTS, key, next == AMBIGUOUS ? AMBIGUOUS : hash | next);
    return next;
}

static enum ct_repetition repetition_of(uint64_t held, enum state next)
{
    return next != CONFIRMED          ? CT_NO_REPEAT
           : (held & STATE) == HASHED ? CT_SECOND_REPEAT
                                      : CT_REPEAT;
}

static uint64_t meet(uint64_t key)
{
    uint64_t held = ct_cache_get(fingerprints, SLOTS, key);
    if (!held)
        ct_cache_put(fingerprints, SLOTS, key, SEEN);
    return held;
}

/* A small budget cannot pay for much hashing throughout. */
static uint32_t recheck_period(void)
{
    const struct ct_thread *thread = ct_thread();
    uint32_t period =
        thread->overhead && !thread->warmup ? thread->untimed_limit_ns / NS_FOR_A_RECHECK : 0;
    return CT_MAX(period, SHORTEST_RECHECK_PERIOD);
}

/* The end of the call, which has been timed, serves as a random number. */
static bool is_due_for_recheck(uint64_t key)
{
    return (ct_mix(ct_thread()->clock.last_stop_ns + key) >> 32) * recheck_period() >> 32 == 0;
}

/* ---- Frames and stretches ---- */

static uint64_t hash_throughout(struct ct_bytes bytes)
{
    if (is_all_ends(bytes)) /* the key has covered it */
        return 0;
    uint64_t hash = 0;
    for (size_t number = 0; number < PIECES; number++) {
        struct ct_bytes piece = ct_piece_of(bytes, number, PIECES, PIECE_SIZE);
        hash = ct_hash(piece.start, piece.size, hash);
    }
    return hash;
}

/* While work keeps coming twice, it is hashed at first sight, so that the second can be sure. */
static _Atomic unsigned eager_hashes;

static void hash_at_once(uint64_t key, struct ct_bytes bytes)
{
    ct_cache_put(fingerprints, SLOTS, key,
                 (hash_throughout(bytes) & ~(uint64_t)STATE) | HASHED_AT_ONCE);
}

/* How many keys in a row have stood for the same bytes. After enough, a key alone will do. */
static _Atomic uint8_t agreements[CT_CODEC_ROWS][CT_DIRECTIONS];

static enum ct_repetition look_up(uint64_t key, struct ct_bytes bytes, _Atomic uint8_t *agreed)
{
    uint64_t held = meet(key);
    uint8_t agreed_before = CT_LOAD(*agreed);
    if (held <= SEEN && agreed_before >= AGREEMENTS_FOR_TRUST &&
        recheck_period() > SHORTEST_RECHECK_PERIOD && !is_due_for_recheck(key))
        return held == SEEN ? CT_LIKELY_REPEAT : CT_NO_REPEAT;
    unsigned eager = held == UNSEEN ? CT_LOAD(eager_hashes) : 0;
    if (eager) {
        CT_STORE(eager_hashes, eager - 1);
        hash_at_once(key, bytes);
    }
    if (held == UNSEEN || held == AMBIGUOUS)
        return CT_NO_REPEAT;
    if (held == SEEN || (held & STATE) == HASHED_AT_ONCE)
        CT_STORE(eager_hashes, EAGER_HASHES);
    if ((held & STATE) == CONFIRMED && !is_due_for_recheck(key))
        return CT_REPEAT;
    uint64_t hash = hash_throughout(bytes);
    enum state next = compare(key, held, hash);
    if (next == AMBIGUOUS)
        CT_STORE(*agreed, 0);
    else if (next == CONFIRMED && (held & STATE) != CONFIRMED && hash)
        CT_STORE(*agreed, (uint8_t)CT_MIN(agreed_before + 1, AGREEMENTS_FOR_TRUST));
    return repetition_of(held, next);
}

/*
 * The compressed side is the shorter and decides the other, so that is what is hashed. But a
 * flushed message goes by its input where that is at hand, since its output depends on its stream's
 * past.
 */
static CT_INLINE uint64_t key_of(const struct ct_call *call, struct ct_bytes *hashed)
{
    const struct ct_evidence *evidence = &call->evidence;
    const struct ct_measurement *measurement = &call->measurement;
    bool compresses = measurement->direction == COMPTRACE_COMPRESS;
    bool is_message = compresses && ct_ends_in_flush(call) && evidence->input.start &&
                      evidence->input.size == evidence->uncompressed;
    struct ct_bytes bytes = compresses && !is_message ? evidence->output : evidence->input;
    /* Where a stream's stretches end depends on what was found, so their size is no part of it. */
    bool is_block = compresses && evidence->is_part && !is_message;
    if (!bytes.start || !(is_block ? bytes.size : evidence->uncompressed) || call->figures.failed)
        return 0;
    uint64_t kind = (uint64_t)measurement->codec * CT_DIRECTIONS + measurement->direction;
    uint64_t past = is_message ? 0 : evidence->frame_fingerprint + evidence->frame_compressed;
    *hashed = bytes;
    return ct_hash_ends(bytes, ct_mix2(past + kind, is_block ? 0 : evidence->uncompressed));
}

CT_HOT enum ct_repetition ct_look_for_repeat(const struct ct_call *call)
{
    struct ct_bytes bytes = { 0 };
    uint64_t key = key_of(call, &bytes);
    const struct ct_measurement *measurement = &call->measurement;
    return key ? look_up(key, bytes,
                         &agreements[ct_codec_row(measurement->codec)][measurement->direction])
               : CT_NO_REPEAT;
}

void ct_check_next_repeat(const struct ct_call *call)
{
    struct ct_bytes bytes = { 0 };
    uint64_t key = key_of(call, &bytes);
    if (key)
        hash_at_once(key, bytes);
}

/* ---- Streams that are read, in pieces of any size ---- */

/* A stream is looked up at checkpoints. The bytes between two are summed while it is CHECKING. */
enum reading { CHECKING, TRUSTING, DIFFERING };

struct reader {
    uint64_t key, sum;
    enum reading reading;
    enum ct_repetition repetition;
};

/* Each word has a factor of its own, so the sum is the same however the input is cut up. */
static uint64_t sum_of(const uint8_t *bytes, uint64_t offset, uint64_t end)
{
    uint64_t sum = 0;
    while (offset < end) {
        uint64_t word = *bytes, size = 1, factor = (offset / sizeof word * 2 + 1) * ODD_CONSTANT;
        if (offset % sizeof word == 0 && end - offset >= sizeof word)
            memcpy(&word, bytes, size = sizeof word);
        sum += (word << 8 * (offset % sizeof word)) * factor;
        bytes += size;
        offset += size;
    }
    return sum;
}

static void pass_checkpoint(struct reader *reader)
{
    uint64_t key = ct_mix(reader->key), held = meet(key);
    enum state next = held == UNSEEN                    ? SEEN
                      : held == AMBIGUOUS               ? AMBIGUOUS
                      : reader->reading == CHECKING     ? compare(key, held, ct_mix(reader->sum))
                      : reader->repetition == CT_REPEAT ? CONFIRMED
                                                        : SEEN;
    reader->repetition = repetition_of(reader->reading == CHECKING ? held : CONFIRMED, next);
    bool trusts = held == UNSEEN || (reader->repetition == CT_REPEAT && !is_due_for_recheck(key));
    reader->reading = next == AMBIGUOUS ? DIFFERING : trusts ? TRUSTING : CHECKING;
    reader->sum = 0;
}

/* The key has the stream's head, and after that a byte at each of these offsets. */
static uint64_t next_mark(uint64_t offset)
{
    uint64_t stride = offset < HEAD_SIZE ? HEAD_SIZE : offset < 2048 ? 64 : 1024;
    return (offset & -stride) + stride;
}

/* There are four to each doubling. */
static bool is_checkpoint(uint64_t offset)
{
    return offset >> __builtin_ctzll(offset) < 8;
}

enum ct_repetition ct_follow_input(struct ct_stream *stream, const struct ct_call *call)
{
    const struct ct_thread *thread = ct_thread();
    const uint8_t *bytes = call->evidence.input.start;
    uint64_t first_checkpoint =
        CT_MAX(thread->overhead ? thread->untimed_limit_ns / NS_FOR_A_BYTE : 0, FIRST_CHECKPOINT);
    uint64_t start = CT_LOAD(stream->compressed), end = start + call->evidence.input.size;
    struct reader reader = { CT_LOAD(stream->fingerprint), CT_LOAD(stream->input_sum),
                             CT_LOAD(stream->reading), CT_LOAD(stream->repetition) };
    for (uint64_t offset = start, mark; offset < end && reader.reading != DIFFERING;
         offset = mark) {
        mark = next_mark(offset);
        if (reader.reading == CHECKING)
            reader.sum += sum_of(bytes + (offset - start), offset, CT_MIN(mark, end));
        if (mark > end)
            break;
        reader.key = (reader.key + 1 + (mark == HEAD_SIZE ? reader.sum : bytes[mark - 1 - start])) *
                     ODD_CONSTANT;
        if (mark == HEAD_SIZE || (mark >= first_checkpoint && is_checkpoint(mark)))
            pass_checkpoint(&reader);
    }
    CT_STORE(stream->fingerprint, reader.key);
    CT_STORE(stream->input_sum, reader.sum);
    CT_STORE(stream->reading, (uint8_t)reader.reading);
    CT_STORE(stream->repetition, (uint8_t)reader.repetition);
    /* Many streams have a head in common. */
    return end >= 2 * first_checkpoint && reader.repetition ? reader.repetition : CT_NO_REPEAT;
}
