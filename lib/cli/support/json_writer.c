#include "cli/support/json_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "base/compiler.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

struct ct_json_writer {
    yajl_gen generator;
    FILE *file;
    enum ct_json_layout layout;
    bool is_after_comma;
    /* yajl gives an empty container three lines, so one is opened only for its first item. */
    yajl_gen_status (*pending_open)(yajl_gen);
};

/* yajl hands over each line break by itself, and escapes those inside strings. */
static void print(void *context, const char *text, size_t size)
{
    struct ct_json_writer *json = context;
    if (json->layout == CT_JSON_INDENTED || size != 1 || *text != '\n')
        fwrite_unlocked(text, 1, size, json->file);
    else if (json->is_after_comma)
        fputc(' ', json->file);
    json->is_after_comma = size == 1 && *text == ',';
}

struct ct_json_writer *ct_json_start(FILE *file, enum ct_json_layout layout)
{
    struct ct_json_writer *json = ct_check_alloc(malloc(sizeof *json));
    *json = (struct ct_json_writer){ .generator = ct_check_alloc(yajl_gen_alloc(NULL)),
                                     .file = file,
                                     .layout = layout };
    yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
    yajl_gen_config(json->generator, yajl_gen_beautify, 1);
    yajl_gen_config(json->generator, yajl_gen_indent_string, layout == CT_JSON_INDENTED ? " " : "");
    return json;
}

void ct_json_finish(struct ct_json_writer *json)
{
    yajl_gen_free(json->generator);
    free(json);
}

static void put_string(struct ct_json_writer *json, const char *text)
{
    char *shown = ct_printable_copy(text);
    yajl_gen_string(json->generator, (const unsigned char *)shown, strlen(shown));
    free(shown);
}

static void begin_value(struct ct_json_writer *json, const char *key)
{
    if (json->pending_open)
        json->pending_open(json->generator);
    json->pending_open = NULL;
    if (key)
        put_string(json, key);
}

static void end_container(struct ct_json_writer *json, yajl_gen_status (*close)(yajl_gen),
                          const char *if_empty)
{
    if (json->pending_open)
        yajl_gen_number(json->generator, if_empty, strlen(if_empty));
    else
        close(json->generator);
    json->pending_open = NULL;
}

void ct_json_begin_object(struct ct_json_writer *json, const char *key)
{
    begin_value(json, key);
    json->pending_open = yajl_gen_map_open;
}

void ct_json_end_object(struct ct_json_writer *json)
{
    end_container(json, yajl_gen_map_close, "{}");
}

void ct_json_begin_array(struct ct_json_writer *json, const char *key)
{
    begin_value(json, key);
    json->pending_open = yajl_gen_array_open;
}

void ct_json_end_array(struct ct_json_writer *json)
{
    end_container(json, yajl_gen_array_close, "[]");
}

void ct_json_literal(struct ct_json_writer *json, const char *key, const char *literal)
{
    begin_value(json, key);
    /* This copies its text unchecked. */
    yajl_gen_number(json->generator, literal, strlen(literal));
}

void ct_json_null(struct ct_json_writer *json, const char *key)
{
    ct_json_literal(json, key, "null");
}

void ct_json_boolean(struct ct_json_writer *json, const char *key, bool value)
{
    ct_json_literal(json, key, value ? "true" : "false");
}

void ct_json_text(struct ct_json_writer *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        put_string(json, text);
    else
        yajl_gen_null(json->generator);
}

void ct_json_number(struct ct_json_writer *json, const char *key, double number)
{
    char digits[32] = "null";
    if (fabs(number) < 0x1p63 && number == trunc(number)) {
        snprintf(digits, sizeof digits, "%jd", (intmax_t)number);
    } else if (isfinite(number)) {
        int length = snprintf(digits, sizeof digits, "%.12g", number);
        /* Rounding must not make it look like an exact count. */
        if (!strpbrk(digits, ".e"))
            memcpy(digits + length, ".0", sizeof ".0");
    }
    ct_json_literal(json, key, digits);
}

void ct_json_count(struct ct_json_writer *json, const char *key, uint64_t count)
{
    begin_value(json, key);
    yajl_gen_integer(json->generator, (long long)CT_MIN(count, INT64_MAX));
}
