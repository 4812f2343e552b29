#include "stack/python/line_table.h"

#include "base/cache.h"

enum { LINE_SLOTS = 2048, SHORT_TABLE = 32 };

/* 3.9: pairs of steps, in bytecode and in lines, to where each line starts. */
static int64_t search_steps(const struct ct_python_line_table *table, size_t offset)
{
    int64_t line = table->first_line;
    size_t start = 0;
    for (size_t i = 0; i + 1 < table->size && (start += table->bytes[i]) <= offset; i += 2)
        line += (int8_t)table->bytes[i + 1];
    return line;
}

/* 3.10: pairs of a range's size and the step to its line. */
static int64_t search_ranges(const struct ct_python_line_table *table, size_t offset)
{
    int64_t line = table->first_line;
    size_t end = 0;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        int8_t step = (int8_t)table->bytes[i + 1];
        line += step == INT8_MIN ? 0 : step;
        if ((end += table->bytes[i]) > offset)
            return step == INT8_MIN ? 0 : line;
    }
    return 0;
}

static int64_t signed_varint(const uint8_t *at, const uint8_t *end)
{
    uint64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at & 63) << shift;
        if (!(*at++ & 64))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/*
 * From 3.11: an entry's first byte, and no other, has its top bit set. It holds the entry's form
 * and its number of instructions.
 */
static int64_t search_locations(const struct ct_python_line_table *table, size_t offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_LOCATION = 15, INSTRUCTION_SIZE = 2 };
    const uint8_t *at = table->bytes, *table_end = at + table->size;
    int64_t line = table->first_line;
    size_t end = 0;
    while (at < table_end) {
        unsigned head = *at++, form = head >> 3 & 15;
        if (!(head & 128))
            continue;
        if (form >= SAME_LINE && form != NO_LOCATION)
            line += form < NO_COLUMNS ? (int64_t)form - SAME_LINE : signed_varint(at, table_end);
        if ((end += (size_t)((head & 7) + 1) * INSTRUCTION_SIZE) > offset)
            return form == NO_LOCATION ? 0 : line;
    }
    return 0;
}

static uint32_t search(const struct ct_python_line_table *table, size_t offset)
{
    int64_t line = table->minor == 9    ? search_steps(table, offset)
                   : table->minor == 10 ? search_ranges(table, offset)
                                        : search_locations(table, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

/* Hashing is ten times as fast as searching. An address is no key, as other code may take it. */
uint32_t ct_python_line(const struct ct_python_line_table *table, size_t offset)
{
    CT_TABLE static struct ct_cache_slot lines[LINE_SLOTS];
    if (table->size <= SHORT_TABLE)
        return search(table, offset);
    uint64_t place = ((uint64_t)(uint32_t)table->first_line << 32) + offset;
    uint64_t key = ct_mix2(place, ct_hash(table->bytes, table->size, 0) + table->minor);
    uint32_t line = (uint32_t)ct_cache_get(lines, LINE_SLOTS, key);
    if (!line && (line = search(table, offset)))
        ct_cache_put(lines, LINE_SLOTS, key, line);
    return line;
}
