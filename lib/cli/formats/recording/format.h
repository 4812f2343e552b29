/* A recording (doc/formats.md): this header, and then records. */
#ifndef CT_CLI_FORMATS_RECORDING_FORMAT_H
#define CT_CLI_FORMATS_RECORDING_FORMAT_H

#include "base/hash.h"
#include "cli/model/losses.h"
#include "profile/call_buffer.h"

#define CT_RECORDING_MAGIC "\211CTCALL\n"
#define CT_LARGEST_RECORD (CT_LARGEST_PAYLOAD + UINT32_C(4096))

enum { CT_RECORDING_VERSION = 2 };

struct ct_recording_header {
    char magic[8];
    uint64_t version;
};

/* Readers pass over a type that they do not know. A later META or SITE replaces an earlier one. */
enum ct_record_type {
    CT_RECORD_META = 1, /* a saved profile without sites */
    CT_RECORD_SITE,     /* a site's id, then a saved profile with that one site */
    CT_RECORD_CALL,     /* a struct ct_recorded_call, then its payload */
    CT_RECORD_END,      /* a struct ct_losses */
    /* Empty. Earlier sites keep only their names: a full table may have given them up since. */
    CT_RECORD_FINAL_SITES,
    CT_RECORD_SUPPLEMENT /* an id, then the bytes that later calls mean by it */
};

struct ct_record_header {
    uint32_t size; /* of the body */
    uint16_t type;
    /* Of those two, so that a damaged size is not taken for a file that was cut off. */
    uint16_t check;
    uint64_t checksum;
};

static inline struct ct_record_header ct_record_header_for(uint16_t type, const void *body,
                                                           uint32_t size)
{
    uint64_t both = (uint64_t)type << 32 | size;
    return (struct ct_record_header){ size, type, (uint16_t)ct_mix(both),
                                      body ? ct_hash(body, size, both) : 0 };
}

#endif
