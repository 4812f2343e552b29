/*
 * The mapping that holds a profile, which is also the live file's format (doc/formats.md).
 *
 * Other processes write here too. They may die at any instruction or write anything, so no one
 * waits on a word, and every index that is read from the mapping is checked before use. The
 * positions of the parts follow from the size alone and are kept outside it.
 */
#ifndef CT_PROFILE_LAYOUT_H
#define CT_PROFILE_LAYOUT_H

#include <limits.h>
#include <stdbool.h>

#include "base/compiler.h"
#include "catalog/codecs.h"
#include "catalog/findings.h"
#include "profile/slots.h"
#include "sampler/budget.h"

#define CT_LIVE_MAGIC "\211CTLIVE\n"
#define CT_SMALLEST_PROFILE (UINT64_C(128) << 10)
#define CT_LARGEST_PROFILE (UINT64_C(1) << 30)

enum { CT_LIVE_VERSION = 2, CT_HEADER_SIZE = 4096, CT_OPTION_SLOTS = 16, CT_VERSION_SLOTS = 4 };

/* What kept us from seeing all of a codec's work, or of its callers. */
enum ct_note {
    CT_NOTE_CODEC_FIRST = 1 << 0,
    CT_NOTE_CODEC_MISSING = 1 << 1,
    CT_NOTE_HOST_HOOKS = 1 << 2,
    CT_NOTE_UNKNOWN_VERSION = 1 << 3,
    CT_NOTE_UNKNOWN_STREAM = 1 << 4,
    CT_NOTE_SECCOMP = 1 << 5,
    CT_NOTE_TOO_MANY_STREAMS = 1 << 6,
    CT_NOTE_WORKERS_UNSEEN = 1 << 7,
    CT_NOTE_UNWINDER_UNFIT = 1 << 8,
    CT_NOTE_MORE_REFUSALS = 1 << 9,
    /* These are of no codec. */
    CT_NOTE_FOREIGN_PERF_MAP = 1 << 16,
    CT_NOTE_GENERATED_FLOOD = 1 << 17,
    CT_NOTE_UNKNOWN_PYTHON = 1 << 10,
    CT_NOTE_UNKNOWN_JAVA = 1 << 11,
    CT_NOTE_THREAD_UNNAMED = 1 << 20
};

enum { CT_ANY_CODEC = CT_CODEC_LIMIT };

struct ct_codec_slot {
    ct_word name_hash; /* of a custom codec; 0 while the slot is free */
    ct_word name[CT_CODEC_NAME_SIZE / 8];
    _Atomic uint32_t versions[CT_VERSION_SLOTS]; /* major * 10000 + minor * 100 + patch */
    ct_word notes;
    ct_word reserved;
};

enum { CT_REFUSAL_SLOTS = 8, CT_REFUSED_FILE_SIZE = 54 };

struct ct_refusal_slot {
    ct_word id;       /* a hash of the words, or 0 while the slot is free */
    ct_word words[7]; /* a struct ct_refused_copy */
};

struct ct_header {
    char magic[8];
    uint64_t version;
    uint64_t size;
    ct_word start_unix_ns;
    ct_word epoch;               /* moves on after a change of options or a reset */
    ct_word notes;               /* of CT_ANY_CODEC */
    uint64_t has_cpu_table;      /* 0 if the file was made by a release that would not read it */
    ct_word codecs_in_cpu_table; /* a bit for each number */
    ct_word options[CT_OPTION_SLOTS];
    /* The words that samples write are kept off the cache lines that every call reads. */
    uint64_t reserved_for_samples[2];
    ct_word threads_seen;
    ct_word samplers_started;
    uint64_t rest_of_samples_line[4];
    ct_word warmup_calls;
    uint64_t rest_of_warmup_line[7];
    ct_word ring_head;
    uint64_t rest_of_ring_line[7];
    struct ct_codec_slot codecs[CT_CODEC_LIMIT];
    struct ct_budget budget;
    uint64_t rest_of_budget_line[1];
    struct ct_slot_counters sites, modules;
    struct ct_refusal_slot refusals[CT_REFUSAL_SLOTS];
};

struct ct_totals {
    ct_word calls, errors, uncompressed_bytes, compressed_bytes;
};

struct ct_stripe {
    struct ct_totals totals[CT_CODEC_LIMIT][CT_DIRECTIONS];
};

enum {
    CT_CPU_LIMIT = 512,
    CT_CUSTOM_CODECS = CT_LAST_CUSTOM_CODEC + 1 - CT_FIRST_CUSTOM_CODEC,
    CT_CODECS_IN_LINE = 2 /* it is two cache lines, since processors fetch those in pairs */
};

struct ct_cpu_line {
    struct ct_totals totals[CT_CODECS_IN_LINE][CT_DIRECTIONS];
};

/* For the built-in codecs. A codec's lines lie together, so that few pages are touched. */
struct ct_cpu_table {
    struct ct_cpu_line lines[(CT_CODEC_LIMIT - CT_CUSTOM_CODECS) / CT_CODECS_IN_LINE][CT_CPU_LIMIT];
    struct ct_stripe at_reset; /* the sums of the lines, which are never cleared */
};

enum ct_waste_sum {
    CT_WASTED_COUNT,
    CT_WASTED_BYTES,
    CT_WASTED_TIME,
    CT_WASTED_VARIANCE,
    CT_WASTE_SUMS
};

/* A site's weighted sums. All of them add up across samples, sites and profiles. */
enum ct_sum {
    CT_SUM_CALLS,
    CT_SUM_UNCOMPRESSED,
    CT_SUM_COMPRESSED,
    CT_SUM_TIME, /* elapsed */
    CT_SUM_CPU,  /* elapsed too in a site with COMPTRACE_CPU_UNKNOWN; waste is in this time */
    CT_ESTIMATES,
    CT_SUM_VARIANCE = CT_ESTIMATES,                  /* one for each of the above */
    CT_SUM_SAMPLED = CT_SUM_VARIANCE + CT_ESTIMATES, /* likewise: the samples without weights */
    CT_SUM_ERRORS = CT_SUM_SAMPLED + CT_ESTIMATES,
    CT_SUM_FAILED_TIME,
    CT_SUM_RATIO_UNCOMPRESSED,
    CT_SUM_RATIO_COMPRESSED,
    CT_SUM_FRAMES, /* that ended at this site */
    CT_SUM_FRAME_LOG_SIZE,
    CT_SUM_OPEN_FRAMES, /* seen here before their end */
    CT_SUM_OPEN_FRAME_LOG_SIZE,
    CT_SUM_JUDGED_TIME, /* of the calls and stretches that were judged here */
    CT_SUM_FAILED_UNSHRINKABLE_TIME,
    CT_SUM_RATIO_VARIANCE, /* of its two parts, and then their covariance */
    CT_RATIO_VARIANCES = 3,
    CT_SUM_WASTED_TIME =
        CT_SUM_RATIO_VARIANCE + CT_RATIO_VARIANCES, /* once, of however many kinds */
    CT_SUM_WASTE,                                   /* see ct_waste_sums */
    CT_SUM_COUNT = CT_SUM_WASTE + CT_WASTES * CT_WASTE_SUMS
};

/* Where a kind's sums start. */
static inline size_t ct_waste_sums(enum ct_finding_kind kind)
{
    return CT_SUM_WASTE + (size_t)kind * CT_WASTE_SUMS;
}

enum { CT_SUM_SLOTS = 31, CT_WASTE_SLOTS = 6 };

/* The sums are doubles. A site has room for the first few kinds of waste that it shows. */
struct ct_stored_figures {
    ct_word samples, signatures;
    ct_word waste_kinds;        /* a byte for each entry of `waste`: its kind plus one, or 0 */
    ct_word sums[CT_SUM_SLOTS]; /* those before CT_SUM_WASTE */
    ct_word longest_period;     /* of its samples in cost mode */
    ct_word waste[CT_WASTE_SLOTS][CT_WASTE_SUMS];
    ct_word call_sizes[COMPTRACE_SIZE_BUCKETS];
};

enum { CT_PROGRAM_SIZE = 64, CT_STACK_LIMIT = 256, CT_BUILD_ID_LIMIT = 64 };

/* The start of a site's key. */
struct ct_site_head {
    uint8_t codec, direction, window_log, unwinder;
    int32_t level;
    uint16_t flags, workers, labels_size, depth;
    uint8_t program_size;
    uint8_t reserved[7];
    uint64_t modules_hash; /* tells whether the stack's module numbers still mean the same files */
};

struct ct_site_slot {
    struct ct_slot slot; /* its id is the hash of the key */
    ct_word stream_group;
    ct_word is_incomplete;
    struct ct_stored_figures figures;
    ct_word key[];
};

/* Holds the sites that were given up, of one codec and direction. */
struct ct_overflow_slot {
    ct_word key; /* 0 while the slot is free */
    struct ct_stored_figures figures;
};

struct ct_module_slot {
    struct ct_slot slot;
    ct_word key[];
};

/* The words of key in an ordinary slot, and in a large one. */
enum {
    CT_MODULE_KEY_WORDS = 37,
    CT_LARGE_MODULE_KEY_WORDS = 3 + (PATH_MAX + CT_BUILD_ID_LIMIT) / 8,
    CT_LARGE_SITE_KEY_WORDS =
        (sizeof(struct ct_site_head) + CT_PROGRAM_SIZE + COMPTRACE_LABEL_BYTES) / 8 + CT_STACK_LIMIT
};

enum { CT_RING_PAYLOAD_WORDS = 14 };

struct ct_ring_slot {
    ct_word stamp; /* sequence number + 1, stored last */
    ct_word check;
    ct_word payload[CT_RING_PAYLOAD_WORDS];
};

_Static_assert(sizeof(struct ct_header) == CT_HEADER_SIZE, "the live file's format");
_Static_assert(sizeof(struct ct_stripe) == 3072, "the live file's format");
_Static_assert(sizeof(struct ct_site_slot) == 768, "the live file's format");
_Static_assert(sizeof(struct ct_site_head) == 32, "the live file's format");
_Static_assert((int)CT_SUM_WASTE <= CT_SUM_SLOTS, "the live file's format");
_Static_assert(sizeof(struct ct_ring_slot) == 128, "the live file's format");

/* One process's view of a mapping. The counts of stripes and ring are powers of two. */
struct ct_profile {
    struct ct_header *header;
    size_t size;
    bool is_live;
    struct ct_stripe *stripes;
    struct ct_cpu_table *cpu_table; /* NULL if the profile is too small for it */
    struct ct_ring_slot *ring;
    struct ct_overflow_slot *overflow;
    _Atomic uint32_t
        *evicted_sites; /* a cache of parts of their ids, one entry for each site slot */
    struct ct_slot_table sites, modules;
    size_t stripe_count, ring_count, overflow_count;
    size_t site_key_words; /* in an ordinary slot */
};

/*
 * Copy between plain memory and the mapping's words, padding the last word with zeros. Both return
 * the word after it.
 */
ct_word *ct_words_store(ct_word *words, const void *bytes, size_t size);
const ct_word *ct_words_load(void *bytes, const ct_word *words, size_t size);

static inline size_t ct_words_for(size_t size)
{
    return (size + 7) / 8;
}

/* `size` is between CT_SMALLEST_PROFILE and CT_LARGEST_PROFILE. */
void ct_profile_lay_out(struct ct_profile *profile, void *mapping, size_t size);

#endif
