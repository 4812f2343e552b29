/* Bytes that grow. It starts zeroed, and `bytes` is to be freed. */
#ifndef CT_CLI_SUPPORT_BUFFER_H
#define CT_CLI_SUPPORT_BUFFER_H

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/support/memory.h"

struct ct_buffer {
    char *bytes;
    size_t size, capacity;
};

/* Makes room for so many more, and returns the place where they go. */
static inline char *ct_buffer_room(struct ct_buffer *buffer, size_t more)
{
    if (!buffer->bytes || buffer->capacity - buffer->size < more) {
        buffer->capacity = CT_MAX(CT_MAX(buffer->size + more, 2 * buffer->size), 64);
        buffer->bytes = ct_check_alloc(realloc(buffer->bytes, buffer->capacity));
    }
    return buffer->bytes + buffer->size;
}

static inline void ct_buffer_add(struct ct_buffer *buffer, const void *bytes, size_t size)
{
    memcpy(ct_buffer_room(buffer, size), bytes, size);
    buffer->size += size;
}

#endif
