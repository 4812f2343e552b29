/* A JSON text as a tree in an arena. yajl's own tree takes a malloc for each value and key. */
#ifndef CT_CLI_SUPPORT_JSON_TREE_H
#define CT_CLI_SUPPORT_JSON_TREE_H

#include "base/arena.h"

enum ct_json_type {
    CT_JSON_NULL,
    CT_JSON_BOOLEAN,
    CT_JSON_INTEGER,
    CT_JSON_REAL,
    CT_JSON_STRING,
    CT_JSON_ARRAY,
    CT_JSON_OBJECT
};

struct ct_json {
    const char *key; /* in an object */
    enum ct_json_type type;
    uint32_t count; /* of its items, or of a string's bytes */
    union {
        int64_t integer; /* a boolean's too */
        double real;
        const char *string;
        const struct ct_json *items;
    };
};

enum { CT_JSON_ERROR_SIZE = 200 };

/* The tree of a text of up to 1 GiB, or NULL after saying in `error` what is wrong and where. */
const struct ct_json *ct_json_parse(struct ct_arena *arena, const char *bytes, size_t size,
                                    char error[CT_JSON_ERROR_SIZE]);

/* NULL if it is not there, or if `object` is NULL or no object. */
const struct ct_json *ct_json_member(const struct ct_json *object, const char *key);

#endif
