/* Buffered output to a comptrace_write_fn. After the first error, the rest is discarded. */
#ifndef CT_EXPORT_WRITER_H
#define CT_EXPORT_WRITER_H

#include "comptrace.h"

struct ct_writer {
    comptrace_write_fn write;
    void *context;
    int error;
    size_t used;
    char buffer[4096];
};

void ct_writer_start(struct ct_writer *writer, comptrace_write_fn write, void *context);
/* Flushes, and returns 0 or the first error. */
int ct_writer_finish(struct ct_writer *writer);

void ct_put_bytes(struct ct_writer *writer, const char *bytes, size_t size);
void ct_put(struct ct_writer *writer, const char *string);
void ct_put_integer(struct ct_writer *writer, int64_t number);
/* Rounded to `decimals` places, without trailing zeros. */
void ct_put_decimal(struct ct_writer *writer, double number, unsigned decimals);

/* A comptrace_write_fn over a FILE. */
int ct_stdio_write(void *file, const char *bytes, size_t size);

#endif
