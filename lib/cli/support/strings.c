#include "cli/support/strings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/support/memory.h"

char *ct_vasprintf(const char *format, va_list arguments)
{
    char *text;
    return ct_check_alloc(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *ct_asprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = ct_vasprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *ct_printable_copy(const char *string)
{
    size_t size = 4 * strlen(string) + 1;
    struct ct_text shown = ct_text_over(ct_check_alloc(malloc(size)), size);
    ct_text_add_printable(&shown, string);
    return shown.bytes;
}
