/* The fix for a finding, in the terms of the caller's language. */
#ifndef CT_CATALOG_ADVICE_H
#define CT_CATALOG_ADVICE_H

#include "catalog/codecs.h"
#include "catalog/findings.h"

/* `codec` is NULL for a host's own, and `language` for native code. NULL if there is no fix. */
const char *ct_advice_for(enum ct_finding_kind kind, const struct ct_codec_info *codec,
                          enum comptrace_direction direction, const char *language);

#endif
