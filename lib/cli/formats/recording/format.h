/* A recording (doc/formats.md): this header, and then records. */
#ifndef CT_CLI_FORMATS_RECORDING_FORMAT_H
#define CT_CLI_FORMATS_RECORDING_FORMAT_H

#include "base/hash.h"
#include "profile/call_buffer.h"

#define CT_RECORDING_MAGIC "\211CTCALL\n"
#define CT_LARGEST_RECORD ((UINT32_C(1) << 30) + 4096)

enum { CT_RECORDING_VERSION = 1 };

struct ct_recording_header {
    char magic[8];
    uint64_t version;
};

/* Readers pass over a type that they do not know. */
enum ct_record_type {
    CT_RECORD_META = 1, /* a saved profile without sites; the last one counts */
    CT_RECORD_SITE, /* a site's id, then a saved profile with that one site; the last one counts */
    CT_RECORD_CALL, /* a struct ct_recorded_call, then its payload */
    CT_RECORD_END   /* a struct ct_losses */
};

struct ct_record_header {
    uint32_t size; /* of the body */
    uint16_t type;
    uint16_t
        check; /* of those two, so that a damaged size is not taken for a file that was cut off */
    uint64_t checksum;
};

/* The calls that are not in the file, by cause. */
struct ct_losses {
    uint64_t buffer_full, too_large, over_max_size, not_chosen;
    uint64_t frames_with_gaps;
};

static inline struct ct_record_header ct_record_header_for(uint16_t type, const void *body,
                                                           uint32_t size)
{
    uint64_t both = (uint64_t)type << 32 | size;
    return (struct ct_record_header){ size, type, (uint16_t)ct_mix(both),
                                      body ? ct_hash(body, size, both) : 0 };
}

#endif
