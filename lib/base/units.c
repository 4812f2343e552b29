#include "base/units.h"

struct unit {
    const char *name;
    double in_next; /* 0 for the last */
};

static void add_three_digits(struct ct_text *text, double value)
{
    ct_text_add_fixed(text, value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

static void add_scaled(struct ct_text *text, double value, const struct unit *units)
{
    const struct unit *unit = units;
    for (; unit->in_next > 0 && value >= 999.5; unit++)
        value /= unit->in_next;
    if (unit == units)
        ct_text_add_fixed(text, value, 0);
    else
        add_three_digits(text, value);
    ct_text_add(text, unit->name);
}

void ct_format_bytes(struct ct_text *text, double bytes)
{
    static const struct unit units[] = { { " B", 1024 },   { " KiB", 1024 }, { " MiB", 1024 },
                                         { " GiB", 1024 }, { " TiB", 1024 }, { " PiB", 0 } };
    add_scaled(text, bytes, units);
}

void ct_format_time(struct ct_text *text, double nanoseconds)
{
    static const struct unit units[] = { { " ns", 1000 }, { " µs", 1000 }, { " ms", 1000 },
                                         { " s", 60 },    { " min", 60 },  { " h", 0 } };
    add_scaled(text, nanoseconds, units);
}

void ct_format_count(struct ct_text *text, double count)
{
    char digits[24];
    struct ct_text plain = ct_text_over(digits, sizeof digits);
    ct_text_add_fixed(&plain, count, 0);
    for (size_t i = 0; i < plain.length; i++) {
        if (i > 0 && (plain.length - i) % 3 == 0)
            ct_text_add(text, ",");
        ct_text_add_bytes(text, &digits[i], 1);
    }
}

void ct_format_ratio(struct ct_text *text, double ratio)
{
    add_three_digits(text, ratio);
    ct_text_add(text, "x");
}

void ct_format_percent(struct ct_text *text, double fraction)
{
    if (fraction > 0 && fraction < 0.0005)
        ct_text_add(text, "<0.1");
    else
        ct_text_add_fixed(text, 100 * fraction, fraction < 0.9995 ? 1 : 0);
    ct_text_add(text, "%");
}
