/* The first bytes of formats that are compressed already. */
#ifndef CT_CATALOG_SIGNATURES_H
#define CT_CATALOG_SIGNATURES_H

#include <stddef.h>
#include <stdint.h>

/* How many bytes it takes to tell them all. */
enum { CT_SIGNATURE_SIZE = 12 };

/* A set of formats. Live files store it, so a new format gets a new bit. */
typedef uint32_t ct_signatures;

/* The one that these bytes start with, or the empty set. */
ct_signatures ct_signature_of(const uint8_t *bytes, size_t size);

/* The name that goes with a bit, or NULL past the last. */
const char *ct_signature_name(unsigned bit);

#endif
