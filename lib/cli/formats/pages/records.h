/*
 * Many records of numbers in little JSON, for a page to read into typed arrays:
 * {"fields": [...], "values": [...]}, with the values of one record after another.
 */
#ifndef CT_CLI_FORMATS_PAGES_RECORDS_H
#define CT_CLI_FORMATS_PAGES_RECORDS_H

#include "base/arena.h"
#include "cli/support/json_writer.h"
#include "export/writer.h"

struct ct_records {
    struct ct_arena *arena;
    struct ct_list fields;
    size_t count; /* of whole records, and so the number of the one that is being added */
    bool has_values;
    struct ct_writer writer;
    char *values;
    size_t size;
};

struct ct_records *ct_records_new(struct ct_arena *arena);
/* Every record has the same fields, in the same order. No value is negative. */
void ct_records_add(struct ct_records *records, const char *field, double value, unsigned decimals);
/* Returns the number of the record. */
size_t ct_records_end_one(struct ct_records *records);
/* Frees what is not in the arena. */
void ct_json_records(struct ct_json_writer *json, const char *key, struct ct_records *records);

#endif
