#include "cli/support/figures.h"

struct ct_figure ct_figure(ct_unit_format *format, double value)
{
    struct ct_figure figure;
    struct ct_text text = ct_text_over(figure.text, sizeof figure.text);
    ct_text_add(&text, value < 0 ? "-" : "");
    format(&text, value < 0 ? -value : value);
    return figure;
}
