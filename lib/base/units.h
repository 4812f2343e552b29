/* Figures as people read them: three significant digits and a unit. */
#ifndef CT_BASE_UNITS_H
#define CT_BASE_UNITS_H

#include "base/text.h"

typedef void ct_unit_format(struct ct_text *text, double value);

void ct_format_bytes(struct ct_text *text, double bytes);
void ct_format_time(struct ct_text *text, double nanoseconds);
/* In full, as 1,234,567. */
void ct_format_count(struct ct_text *text, double count);
void ct_format_ratio(struct ct_text *text, double ratio);
void ct_format_percent(struct ct_text *text, double fraction);

#endif
