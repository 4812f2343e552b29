/* The fix for a finding, in the caller's dialect: its language, or the settings of its server. */
#ifndef CT_CATALOG_ADVICE_H
#define CT_CATALOG_ADVICE_H

#include "catalog/codecs.h"
#include "catalog/findings.h"

/* NULL for other native code. */
const char *ct_dialect_of(const struct comptrace_frame *frame);

/* `codec` is NULL for a host's own. NULL if there is no fix. */
const char *ct_advice_for(enum ct_finding_kind kind, const struct ct_codec_info *codec,
                          enum comptrace_direction direction, const char *dialect);

#endif
