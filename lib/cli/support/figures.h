/* Numbers with their units, as arguments for printf. */
#ifndef CT_CLI_SUPPORT_FIGURES_H
#define CT_CLI_SUPPORT_FIGURES_H

#include "base/units.h"

struct ct_figure {
    char text[48];
};

struct ct_figure ct_figure(ct_unit_format *format, double value);

/* Each lasts until the end of the statement. */
#define CT_BYTES(value) ct_figure(ct_format_bytes, (double)(value)).text
#define CT_TIME(nanoseconds) ct_figure(ct_format_time, (double)(nanoseconds)).text
#define CT_NUMBER(value) ct_figure(ct_format_count, (double)(value)).text
#define CT_RATIO(value) ct_figure(ct_format_ratio, value).text
#define CT_PERCENT(fraction) ct_figure(ct_format_percent, fraction).text

#endif
