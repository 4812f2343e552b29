/* doc/findings.md gives the reasons for these limits. */
#include "call/waste.h"

#include "base/os.h"
#include "call/repeats.h"

enum {
    TINY_FRAME = 512,
    SMALL_FRAME = 8192,
    PROBE_PIECES = 4,
    PIECE_SIZE = 128,
    SMALLEST_PROBE = 256,
    SMALLEST_UNSEEN = 4096,
    RANDOM_BITS = 7,
    SETUP_PART = 10,        /* set-up counts once it is one part in so many of a frame's time */
    FAULTS_PER_FREEING = 10 /* pages that were given back take so much longer to come again */
};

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
    size_t probed = PROBE_PIECES * ct_piece_of(bytes, 0, PROBE_PIECES, PIECE_SIZE).size;
    size_t allowed_pairs = probed * (probed - 1) / 2 >> RANDOM_BITS, pairs = 0;
    for (size_t number = 0; number < PROBE_PIECES && pairs <= allowed_pairs; number++) {
        struct ct_bytes piece = ct_piece_of(bytes, number, PROBE_PIECES, PIECE_SIZE);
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

static bool only_stores(const struct ct_call *call)
{
    return call->settings.level == 0 && ct_codec_info(call->measurement.codec)->level_0_stores;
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
    return evidence->uncompressed >= SMALLEST_UNSEEN && !only_stores(call);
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

static void record_waste(struct ct_sample_waste *waste, enum ct_finding_kind kind, uint64_t time_ns)
{
    waste->kinds |= 1U << kind;
    waste->wasted_ns[kind] = time_ns;
}

/* The part of `time_ns` that falls to `bytes` of `size`. */
static uint64_t time_for(uint64_t bytes, uint64_t size, uint64_t time_ns)
{
    return size <= bytes ? time_ns : (uint64_t)((double)time_ns * (double)bytes / (double)size);
}

/* What set-up can have cost. Inside the calls, it takes no longer than `bytes` of input do. */
static uint64_t most_setup_ns(const struct ct_evidence *evidence, uint64_t bytes, uint64_t size,
                              uint64_t time_ns)
{
    uint64_t inside_ns = evidence->opening_ns + time_for(bytes, size, time_ns) +
                         FAULTS_PER_FREEING * evidence->setup_ns;
    /* Otherwise the calls only meet fresh memory, and no more of it than the set-up did. */
    return evidence->setup_ns + CT_MIN(evidence->sets_up ? inside_ns : evidence->setup_ns, time_ns);
}

/* A frame of up to `bytes` is small enough in any case. Otherwise the clock must say so. */
static void detect_setup_waste(const struct ct_evidence *evidence, struct ct_sample_waste *waste,
                               enum ct_finding_kind kind, uint64_t bytes, uint64_t size,
                               uint64_t time_ns)
{
    uint64_t measured_ns = evidence->setup_ns + evidence->opening_ns;
    if (size <= bytes || SETUP_PART * measured_ns >= evidence->setup_ns + time_ns)
        record_waste(waste, kind, most_setup_ns(evidence, bytes, size, time_ns));
}

static void detect_frame_waste(const struct ct_call *call, struct ct_sample_waste *waste)
{
    const struct ct_evidence *evidence = &call->evidence;
    uint64_t size = call->figures.frame_size,
             time_ns = evidence->frame_ns + call->figures.time.cpu_ns;
    waste->frame_bytes = size;
    if (evidence->new_context && !(waste->kinds & 1U << CT_REPEATED_DICTIONARY))
        detect_setup_waste(evidence, waste, CT_CONTEXT_CHURN,
                           CT_MAX(ct_codec_info(call->measurement.codec)->setup_bytes, SMALL_FRAME),
                           size, time_ns);
    if (call->measurement.direction == COMPTRACE_COMPRESS && size <= TINY_FRAME &&
        2 * size < 3 * evidence->frame_compressed && !(call->settings.flags & COMPTRACE_DICTIONARY))
        record_waste(waste, CT_TINY_INPUTS, time_ns);
}

/* These have different remedies, so a call may get several. */
static void detect_avoidable_work(const struct ct_call *call, struct ct_sample_waste *waste)
{
    const struct ct_evidence *evidence = &call->evidence;
    waste->frame_bytes = evidence->uncompressed;
    if (evidence->dictionary_log && call->settings.flags & COMPTRACE_DICTIONARY)
        detect_setup_waste(evidence, waste, CT_REPEATED_DICTIONARY,
                           UINT64_C(2) << evidence->dictionary_log, evidence->uncompressed,
                           waste->judged_ns);
    if (evidence->uncompressed && evidence->uncompressed <= TINY_FRAME &&
        evidence->follows_stretch && ct_ends_in_flush(call))
        record_waste(waste, CT_FREQUENT_FLUSHES, waste->judged_ns);
    enum ct_repetition repetition =
        evidence->repetition ? evidence->repetition : ct_look_for_repeat(call);
    if (repetition == CT_LIKELY_REPEAT)
        ct_check_next_repeat(call);
    /* Where all are looked up, the second repeat also stands for the first. */
    bool counts_twice = repetition == CT_SECOND_REPEAT && evidence->repetition;
    if (repetition != CT_NO_REPEAT && evidence->uncompressed)
        record_waste(waste, CT_REPEATED_INPUT, waste->judged_ns << counts_twice);
    if (call->figures.frame_ended && call->figures.frame_size)
        detect_frame_waste(call, waste);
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
    else if (compresses && evidence->barely_shrank && evidence->uncompressed > TINY_FRAME &&
             !only_stores(call))
        record_waste(waste, CT_NO_GAIN, waste->judged_ns);
    else
        detect_avoidable_work(call, waste);
}
