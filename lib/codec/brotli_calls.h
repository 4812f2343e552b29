/* What the wrappers of brotli's encoder and of its decoder share. */
#ifndef CT_CODEC_BROTLI_CALLS_H
#define CT_CODEC_BROTLI_CALLS_H

#include "catalog/abi/brotli.h"
#include "codec/wrap.h"

static CT_INLINE bool ct_brotli_enter(struct ct_wrapper_entry *entry,
                                      enum comptrace_direction direction, const void *state)
{
    return ct_enter(entry, (struct ct_call_facts){ CT_BROTLI, direction, state, NULL,
                                                   state ? CT_PLAIN : CT_OUTER });
}

#define CT_BROTLI_CURSORS                                                                          \
    size_t *input_left, const uint8_t **input, size_t *output_left, uint8_t **output, size_t *total
#define CT_BROTLI_PASS input_left, input, output_left, output, total

/* Either pointer may be NULL where there are no bytes. */
static inline struct ct_cursors ct_brotli_cursors(const size_t *input_left,
                                                  const uint8_t *const *input,
                                                  const size_t *output_left, uint8_t *const *output)
{
    return (struct ct_cursors){ input ? *input : NULL, output ? *output : NULL, *input_left,
                                *output_left };
}

#endif
