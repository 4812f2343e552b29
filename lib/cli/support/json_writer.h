/*
 * Writes JSON to a FILE as it goes, with yajl. (A saved profile is written by export/json.c, which
 * also runs inside hosts.) `key` is NULL for a value that is not in an object.
 */
#ifndef CT_CLI_SUPPORT_JSON_WRITER_H
#define CT_CLI_SUPPORT_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Only the first ends with a line break. */
enum ct_json_layout { CT_JSON_INDENTED, CT_JSON_ONE_LINE };

struct ct_json_writer;

/* For one value, usually an object. Finishing frees the writer. */
struct ct_json_writer *ct_json_start(FILE *file, enum ct_json_layout layout);
void ct_json_finish(struct ct_json_writer *json);

void ct_json_begin_object(struct ct_json_writer *json, const char *key);
void ct_json_end_object(struct ct_json_writer *json);
void ct_json_begin_array(struct ct_json_writer *json, const char *key);
void ct_json_end_array(struct ct_json_writer *json);

/* Any bytes, made printable, as keys are too. NULL gives null. */
void ct_json_text(struct ct_json_writer *json, const char *key, const char *text);
/* A whole number in full, any other to 12 digits, and null for NAN or an infinity. */
void ct_json_number(struct ct_json_writer *json, const char *key, double number);
/* Up to INT64_MAX, which is the most that many readers take. */
void ct_json_count(struct ct_json_writer *json, const char *key, uint64_t count);
void ct_json_boolean(struct ct_json_writer *json, const char *key, bool value);
void ct_json_null(struct ct_json_writer *json, const char *key);
/* A value that is JSON already. */
void ct_json_literal(struct ct_json_writer *json, const char *key, const char *literal);

#endif
