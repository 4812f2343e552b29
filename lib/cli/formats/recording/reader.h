/* Reads a recording from its start, one call at a time. It may come from anywhere. */
#ifndef CT_CLI_FORMATS_RECORDING_READER_H
#define CT_CLI_FORMATS_RECORDING_READER_H

#include "cli/formats/recording/format.h"
#include "cli/formats/recording/supplements.h"
#include "cli/formats/saved_profile.h"
#include "cli/support/buffer.h"
#include "snapshot/snapshot.h"

struct ct_recording {
    FILE *file;
    uint64_t offset; /* of the next record */
    bool is_version_1;
    struct ct_record_header header;
    struct ct_buffer body;
    struct ct_recorded_call call;
    const char *uncompressed, *compressed; /* the call's bytes, if it has any */
    struct ct_supplements *supplements;    /* to be set by a caller that wants them kept */

    /* These are complete only once the last call has been read. */
    comptrace_snapshot *meta;
    comptrace_snapshot *named; /* holds the sites */
    struct ct_table sites;     /* by id */
    struct ct_losses losses;
    bool has_end;
    char cause[2 * CT_CAUSE_SIZE]; /* why it cannot be read on, or empty */
};

bool ct_is_recording(int fd);

/* Takes over the file. False if it is no recording; it must be closed in any case. */
bool ct_recording_open(struct ct_recording *recording, FILE *file);
/* The same by name, where "-" is stdin. It ends the command on failure. */
void ct_recording_open_or_fail(struct ct_recording *recording, const char *path);
void ct_recording_close(struct ct_recording *recording);

/* Reads the next record of any type, and does not look into it. */
bool ct_recording_next_record(struct ct_recording *recording);
/* False at the end, at a cut, or with a `cause`. */
bool ct_recording_next_call(struct ct_recording *recording);

/* Ends the command if reading stopped with a `cause`. */
void ct_recording_fail_if_damaged(const struct ct_recording *recording, const char *path);

/* With its figures as they were last written. NULL if the recording has not described it. */
const struct ct_site *ct_recording_site(struct ct_recording *recording, uint64_t id);

#endif
