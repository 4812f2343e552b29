#include "export/writer.h"

#include <errno.h>
#include <string.h>

#include "base/compiler.h"
#include "base/text.h"

void ct_writer_start(struct ct_writer *writer, comptrace_write_fn write, void *context)
{
    writer->write = write;
    writer->context = context;
    writer->error = 0;
    writer->used = 0;
}

int ct_writer_finish(struct ct_writer *writer)
{
    if (writer->used && !writer->error)
        writer->error = writer->write(writer->context, writer->buffer, writer->used);
    writer->used = 0;
    return writer->error;
}

void ct_put_bytes(struct ct_writer *writer, const char *bytes, size_t size)
{
    while (size > 0) {
        if (writer->used == sizeof writer->buffer)
            ct_writer_finish(writer);
        size_t part = CT_MIN(size, sizeof writer->buffer - writer->used);
        memcpy(writer->buffer + writer->used, bytes, part);
        writer->used += part;
        bytes += part;
        size -= part;
    }
}

void ct_put(struct ct_writer *writer, const char *string)
{
    ct_put_bytes(writer, string, strlen(string));
}

void ct_put_integer(struct ct_writer *writer, int64_t number)
{
    char digits[24];
    struct ct_text text = ct_text_over(digits, sizeof digits);
    ct_text_add_signed(&text, number);
    ct_put_bytes(writer, digits, text.length);
}

void ct_put_decimal(struct ct_writer *writer, double number, unsigned decimals)
{
    char digits[40];
    struct ct_text text = ct_text_over(digits, sizeof digits);
    ct_text_add_fixed(&text, number, decimals);
    size_t length = text.length;
    while (decimals && digits[length - 1] == '0')
        length--;
    ct_put_bytes(writer, digits, length - (digits[length - 1] == '.'));
}

int ct_stdio_write(void *file, const char *bytes, size_t size)
{
    errno = 0;
    if (fwrite(bytes, 1, size, file) == size)
        return 0;
    return errno ? -errno : -EIO;
}
