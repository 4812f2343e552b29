#include "cli/support/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/support/strings.h"

__attribute__((format(printf, 1, 0))) static void print_message(const char *format,
                                                                va_list arguments)
{
    char *message = ct_vasprintf(format, arguments), *shown = ct_printable_copy(message);
    fprintf(stderr, "comptrace: %s\n", shown);
    free(shown);
    free(message);
}

void ct_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

bool ct_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    return false;
}

void ct_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    fflush(stdout);
    _exit(CT_EXIT_BAD_INPUT);
}
