#include "cli/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void *ct_checked(void *allocation)
{
    if (!allocation) {
        fputs("comptrace: out of memory\n", stderr);
        exit(CT_EXIT_BAD_INPUT);
    }
    return allocation;
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format,
                                                               va_list arguments)
{
    char *text;
    return ct_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *ct_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

bool ct_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = format_list(format, arguments);
    va_end(arguments);

    size_t size = 4 * strlen(message) + 1;
    struct ct_text shown = ct_text_over(ct_checked(malloc(size)), size);
    ct_text_add_printable(&shown, message);
    fprintf(stderr, "comptrace: %s\n", shown.bytes);
    free(shown.bytes);
    free(message);
    return false;
}

void ct_complain_of_flag(int result, char **argv)
{
    const char *flag = argv[optind - 1];
    char short_flag[] = { '-', (char)optopt, '\0' };
    if (result == ':')
        ct_complain("%s needs a value", flag);
    else
        ct_complain("unknown option %s; see `comptrace %s --help`",
                    optopt > 0 && optopt < 0x80 ? short_flag : flag, argv[0]);
}
