#include "cli/support/json_tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/compiler.h"
#include "cli/support/memory.h"

enum { DEPTH_LIMIT = 2048, RECENT_KEYS = 256, SAFE_DIGITS = 18 };

/* The stack holds each open container, followed by the items that it has so far. */
struct builder {
    struct ct_arena *arena;
    struct ct_json *stack;
    size_t height, capacity, depth, starts[DEPTH_LIMIT];
    const char *key, *problem;
    struct {
        const char *text;
        size_t size;
    } recent[RECENT_KEYS];
};

static int push(struct builder *builder, struct ct_json value)
{
    if (builder->height == builder->capacity) {
        builder->capacity = CT_MAX(2 * builder->capacity, 1024);
        builder->stack =
            ct_check_alloc(reallocarray(builder->stack, builder->capacity, sizeof value));
    }
    value.key = builder->key;
    builder->stack[builder->height++] = value;
    return !builder->problem;
}

static const char *copy_text(struct builder *builder, const void *text, size_t size)
{
    if (memchr(text, '\0', size))
        builder->problem = "a string holds \\u0000";
    return memcpy(ct_alloc(builder->arena, size + 1), text, size);
}

static int on_null(void *builder)
{
    return push(builder, (struct ct_json){ .type = CT_JSON_NULL });
}

static int on_boolean(void *builder, int value)
{
    return push(builder, (struct ct_json){ .type = CT_JSON_BOOLEAN, .integer = value != 0 });
}

static int on_number(void *context, const char *text, size_t size)
{
    struct builder *builder = context;
    uint64_t number = 0;
    size_t digits = 0;
    for (; digits < size && digits <= SAFE_DIGITS && text[digits] >= '0' && text[digits] <= '9';
         digits++)
        number = 10 * number + (uint64_t)(text[digits] - '0');
    if (digits == size && number <= INT64_MAX)
        return push(builder,
                    (struct ct_json){ .type = CT_JSON_INTEGER, .integer = (int64_t)number });
    return push(builder, (struct ct_json){ .type = CT_JSON_REAL,
                                           .real = strtod(copy_text(builder, text, size), NULL) });
}

static int on_string(void *builder, const unsigned char *text, size_t size)
{
    return push(builder, (struct ct_json){ .type = CT_JSON_STRING,
                                           .count = (uint32_t)size,
                                           .string = copy_text(builder, text, size) });
}

/* The same few keys come again and again, and need no copy each. */
static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct builder *builder = context;
    size_t slot =
        size ? (size * 31 + (size_t)text[0] * 7 + text[size / 2] + text[size - 1]) % RECENT_KEYS
             : 0;
    if (!size || builder->recent[slot].size != size ||
        memcmp(builder->recent[slot].text, text, size) != 0) {
        builder->recent[slot].text = copy_text(builder, text, size);
        builder->recent[slot].size = size;
    }
    builder->key = builder->recent[slot].text;
    return !builder->problem;
}

static int open_container(struct builder *builder, enum ct_json_type type)
{
    if (builder->depth == DEPTH_LIMIT)
        builder->problem = "nested beyond the depth limit of 2048";
    else
        builder->starts[builder->depth++] = builder->height + 1;
    return push(builder, (struct ct_json){ .type = type });
}

static int on_object(void *builder)
{
    return open_container(builder, CT_JSON_OBJECT);
}

static int on_array(void *builder)
{
    return open_container(builder, CT_JSON_ARRAY);
}

static int on_end(void *context)
{
    struct builder *builder = context;
    size_t start = builder->starts[--builder->depth],
           size = (builder->height - start) * sizeof *builder->stack;
    builder->stack[start - 1].count = (uint32_t)(builder->height - start);
    builder->stack[start - 1].items =
        memcpy(ct_alloc(builder->arena, size), builder->stack + start, size);
    builder->height = start;
    return true;
}

static void describe(char error[CT_JSON_ERROR_SIZE], const char *kind, const char *bytes,
                     size_t offset, const char *problem)
{
    size_t line = 1, column = 0;
    for (size_t i = 0; i < offset; i++) {
        line += bytes[i] == '\n';
        column = bytes[i] == '\n' ? 0 : column + 1;
    }
    snprintf(error, CT_JSON_ERROR_SIZE, "%s at line %zu, column %zu: %.*s", kind, line, column,
             (int)strcspn(problem, "\n"), problem);
}

const struct ct_json *ct_json_parse(struct ct_arena *arena, const char *bytes, size_t size,
                                    char error[CT_JSON_ERROR_SIZE])
{
    static const yajl_callbacks callbacks = { on_null,   on_boolean, NULL,      NULL,
                                              on_number, on_string,  on_object, on_key,
                                              on_end,    on_array,   on_end };
    struct builder builder = { .arena = arena };
    yajl_handle parser = ct_check_alloc(yajl_alloc(&callbacks, NULL, &builder));
    bool is_valid_so_far = yajl_parse(parser, (const unsigned char *)bytes, size) == yajl_status_ok;
    size_t offset = is_valid_so_far ? size : CT_MIN(yajl_get_bytes_consumed(parser), size);
    struct ct_json *top = NULL;
    if (is_valid_so_far && yajl_complete_parse(parser) == yajl_status_ok && builder.height) {
        top = memcpy(ct_alloc(arena, sizeof *top), builder.stack, sizeof *top);
    } else {
        unsigned char *problem = yajl_get_error(parser, false, NULL, 0);
        describe(error, is_valid_so_far ? "truncated" : "invalid JSON", bytes, offset,
                 builder.problem ? builder.problem : (const char *)ct_check_alloc(problem));
        yajl_free_error(parser, problem);
    }
    yajl_free(parser);
    free(builder.stack);
    return top;
}

const struct ct_json *ct_json_member(const struct ct_json *object, const char *key)
{
    /* Of two with one key, the last counts. */
    for (size_t i = object && object->type == CT_JSON_OBJECT ? object->count : 0; i-- > 0;) {
        const char *other = object->items[i].key;
        if (other[0] == key[0] && (!key[0] || (other[1] == key[1] && strcmp(other, key) == 0)))
            return &object->items[i];
    }
    return NULL;
}
