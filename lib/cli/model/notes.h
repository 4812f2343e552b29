/* Wording a profile's notes. */
#ifndef CT_CLI_MODEL_NOTES_H
#define CT_CLI_MODEL_NOTES_H

#include "cli/support/flags.h"
#include "snapshot/snapshot.h"

__attribute__((format(printf, 2, 3))) void ct_add_note(comptrace_snapshot *snapshot,
                                                       const char *format, ...);

/* "zstd, zlib and lz4", for a set with a ct_codec_bit for each. */
struct ct_word_list ct_codec_list(uint64_t codecs);

#endif
