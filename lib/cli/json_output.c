#include "cli/json_output.h"

#include <math.h>
#include <stdlib.h>

#include "cli/command.h"

json_t *ct_json_text(const char *text)
{
    if (!text)
        return json_null();
    char *shown = ct_printable(text);
    json_t *value = ct_checked(json_string(shown));
    free(shown);
    return value;
}

json_t *ct_json_number(bool known, double number)
{
    if (!known || !isfinite(number))
        return json_null();
    return fabs(number) < 0x1p63 && number == trunc(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

static void print(FILE *file, json_t *value, size_t layout)
{
    json_dumpf(ct_checked(value), file, layout | JSON_REAL_PRECISION(12));
    fputc('\n', file);
    json_decref(value);
}

void ct_json_print(FILE *file, json_t *value)
{
    print(file, value, JSON_INDENT(1));
}

void ct_json_print_line(FILE *file, json_t *value)
{
    print(file, value, 0);
}
