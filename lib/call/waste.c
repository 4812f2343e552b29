/* doc/findings.md gives the reasons for these limits. */
#include "call/waste.h"

#include "base/cache.h"
#include "base/os.h"

enum {
    TINY_FRAME = 512,
    SMALL_FRAME = 8192,
    PROBE_PIECES = 4,
    PIECE_SIZE = 128,
    SMALLEST_PROBE = 256,
    SMALLEST_UNSEEN = 4096,
    RANDOM_BITS = 7,
    END_SIZE = 128,
    FINGERPRINT_SLOTS = 8192,
    FINGERPRINT_PIECES = 16,
    FINGERPRINT_PIECE_SIZE = 8192,
    RECHECK_PERIOD = 32
};

/* Pieces of `size` bytes, or fewer, spread evenly from the first byte to the last. */
static struct ct_bytes piece_of(struct ct_bytes bytes, size_t number, size_t count, size_t size)
{
    size = CT_MIN(size, (bytes.size + count - 1) / count);
    return (struct ct_bytes){
        (const uint8_t *)bytes.start + (bytes.size - size) * number / (count - 1), size
    };
}

/* A codec that refused a call may not have read its input, so the size may be anything. */
static bool may_read(struct ct_bytes bytes, bool trusted)
{
    return trusted || (ct_readable((uintptr_t)bytes.start) &&
                       ct_readable((uintptr_t)bytes.start + bytes.size - 1));
}

/* Whether two bytes are equal less often than 1 in 2^RANDOM_BITS: their collision entropy. */
static bool looks_random(struct ct_bytes bytes, bool trusted)
{
    uint8_t counts[256] = { 0 };
    size_t probed = PROBE_PIECES * piece_of(bytes, 0, PROBE_PIECES, PIECE_SIZE).size;
    size_t allowed_pairs = probed * (probed - 1) / 2 >> RANDOM_BITS, pairs = 0;
    for (size_t number = 0; number < PROBE_PIECES && pairs <= allowed_pairs; number++) {
        struct ct_bytes piece = piece_of(bytes, number, PROBE_PIECES, PIECE_SIZE);
        if (!may_read(piece, trusted))
            return false;
        for (size_t i = 0; i < piece.size; i++)
            pairs += counts[((const uint8_t *)piece.start)[i]]++;
    }
    return pairs <= allowed_pairs;
}

static bool can_probe(struct ct_bytes bytes)
{
    return bytes.start && bytes.size >= SMALLEST_PROBE;
}

static bool is_random(const struct ct_call *call)
{
    const struct ct_evidence *evidence = &call->evidence;
    if (can_probe(evidence->input))
        return looks_random(evidence->input, !call->figures.failed);
    if (call->figures.failed || evidence->uncompressed < SMALLEST_PROBE)
        return false;
    /* What did not shrink comes out much as it went in. */
    if (can_probe(evidence->output))
        return looks_random(evidence->output, true);
    return evidence->uncompressed >= SMALLEST_UNSEEN &&
           !(call->settings.level == 0 && ct_codec_info(call->measurement.codec)->level_0_stores);
}

static ct_signatures signature_of(const struct ct_call *call)
{
    struct ct_bytes input = call->evidence.input;
    if (call->evidence.is_part)
        return call->evidence.signature;
    input.size = CT_MIN(input.size, CT_SIGNATURE_SIZE);
    return input.start && input.size && may_read(input, !call->figures.failed)
               ? ct_signature_of(input.start, input.size)
               : 0;
}

CT_HOT uint64_t ct_hash_ends(struct ct_bytes bytes, uint64_t seed)
{
    if (bytes.size <= 2 * (size_t)END_SIZE)
        return ct_hash(bytes.start, bytes.size, seed);
    return ct_hash((const uint8_t *)bytes.start + bytes.size - END_SIZE, END_SIZE,
                   ct_hash(bytes.start, END_SIZE, seed));
}

static uint64_t hash_throughout(struct ct_bytes bytes)
{
    uint64_t hash = 0;
    for (size_t number = 0; number < FINGERPRINT_PIECES; number++) {
        struct ct_bytes piece = piece_of(bytes, number, FINGERPRINT_PIECES, FINGERPRINT_PIECE_SIZE);
        hash = ct_hash(piece.start, piece.size, hash);
    }
    return hash;
}

/*
 * The output is shorter than the input and decides it, so that is what is hashed. Frames are told
 * apart by their ends, and hashed throughout only when the ends have been seen before. Ends that
 * turn out to belong to different frames are given up on.
 */
static bool is_repeat(const struct ct_call *call)
{
    enum { SEEN = 1, AMBIGUOUS = 2, HASHED = 3, CONFIRMED = 4, STATE = 7 };
    CT_TABLE static struct ct_cache_slot fingerprints[FINGERPRINT_SLOTS];
    const struct ct_evidence *evidence = &call->evidence;
    if (!evidence->output.start)
        return false;
    uint64_t key = ct_hash_ends(evidence->output,
                                ct_mix2(evidence->frame_fingerprint + call->figures.frame_size,
                                        evidence->frame_compressed));
    uint64_t held = ct_cache_get(fingerprints, FINGERPRINT_SLOTS, key), state = held & STATE,
             next = SEEN;
    if (state == AMBIGUOUS)
        return false;
    if (state == CONFIRMED && ct_mix(call->measurement.sample_start_ns) % RECHECK_PERIOD)
        return true;
    if (held) {
        uint64_t hash = hash_throughout(evidence->output) & ~(uint64_t)STATE;
        next = state == SEEN ? hash | HASHED : hash == held - state ? hash | CONFIRMED : AMBIGUOUS;
    }
    ct_cache_put(fingerprints, FINGERPRINT_SLOTS, key, next);
    return (next & STATE) == CONFIRMED;
}

static void record_waste(struct ct_sample_waste *waste, enum ct_finding_kind kind, uint64_t time_ns)
{
    waste->kinds |= 1U << kind;
    waste->wasted_ns[kind] = time_ns;
}

/* These have different remedies, so a frame may get all three. */
static void detect_frame_waste(const struct ct_call *call, struct ct_sample_waste *waste)
{
    const struct ct_evidence *evidence = &call->evidence;
    uint64_t size = call->figures.frame_size,
             time_ns = evidence->frame_ns + call->figures.time.cpu_ns;
    waste->bytes = size;
    if (evidence->new_context && size <= SMALL_FRAME)
        record_waste(waste, CT_CONTEXT_CHURN,
                     evidence->setup_ns + (evidence->sets_up ? time_ns : 0));
    if (call->measurement.direction != COMPTRACE_COMPRESS)
        return;
    if (size <= TINY_FRAME && 2 * size < 3 * evidence->frame_compressed &&
        !(call->settings.flags & COMPTRACE_DICTIONARY))
        record_waste(waste, CT_TINY_INPUTS, time_ns);
    if (is_repeat(call))
        record_waste(waste, CT_REPEATED_INPUT, time_ns);
}

CT_HOT CT_NOINLINE void ct_detect_waste(const struct ct_call *call, struct ct_sample_waste *waste)
{
    const struct ct_evidence *evidence = &call->evidence;
    const struct ct_figures *figures = &call->figures;
    bool compresses = call->measurement.direction == COMPTRACE_COMPRESS;
    *waste = (struct ct_sample_waste){ .bytes = evidence->uncompressed };
    if (evidence->uncompressed || figures->failed)
        waste->judged_ns = evidence->stretch_ns + figures->time.cpu_ns;
    if (compresses && (figures->failed || evidence->barely_shrank)) {
        waste->signature = signature_of(call);
        waste->cannot_shrink = waste->signature || is_random(call);
    }
    if (figures->failed)
        record_waste(waste, CT_FAILED_CALLS, waste->judged_ns);
    else if (waste->cannot_shrink)
        record_waste(waste, waste->signature ? CT_ALREADY_COMPRESSED : CT_INCOMPRESSIBLE,
                     waste->judged_ns);
    else if (figures->frame_ended && figures->frame_size)
        detect_frame_waste(call, waste);
}
