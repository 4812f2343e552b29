/* For the subcommands whose JSON is not a saved profile. */
#ifndef CT_CLI_SUPPORT_JSON_OUTPUT_H
#define CT_CLI_SUPPORT_JSON_OUTPUT_H

#include <jansson.h>
#include <stdbool.h>

#include "comptrace.h"

/* Any bytes, made printable. NULL gives null. */
json_t *ct_jansson_text(const char *text);
/* Null unless it is known and finite, and an integer where it is one. */
json_t *ct_jansson_number(bool known, double number);
void ct_json_set_text(json_t *object, const char *key, const char *text);
json_t *ct_json_labels(const struct comptrace_site *site);
/* Adds its program, labels and stack of names. */
void ct_json_add_origin(json_t *object, const struct comptrace_site *site);
/* Prints the value and a line end, and frees it. */
void ct_json_print(FILE *file, json_t *value);
void ct_json_print_line(FILE *file, json_t *value);

#endif
