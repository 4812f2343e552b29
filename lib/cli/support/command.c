#include "cli/support/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

void *ct_checked(void *allocation)
{
    if (!allocation) {
        fputs("comptrace: out of memory\n", stderr);
        exit(CT_EXIT_BAD_INPUT);
    }
    return allocation;
}

void *ct_take(struct ct_arena *arena, size_t size)
{
    return ct_checked(ct_arena_take(arena, size));
}

void ct_push(struct ct_arena *arena, struct ct_list *list, const void *item)
{
    if (!ct_list_push(arena, list, (void *)item))
        ct_checked(NULL);
}

struct ct_entry *ct_intern(struct ct_arena *arena, struct ct_table *table, const void *key,
                           size_t key_size)
{
    return ct_checked(ct_table_intern(arena, table, key, key_size));
}

const char *ct_keep(struct ct_arena *arena, const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(ct_take(arena, size), string, size);
}

char *ct_format_list(const char *format, va_list arguments)
{
    char *text;
    return ct_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *ct_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = ct_format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *ct_printable(const char *string)
{
    size_t size = 4 * strlen(string) + 1;
    struct ct_text shown = ct_text_over(ct_checked(malloc(size)), size);
    ct_text_add_printable(&shown, string);
    return shown.bytes;
}

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list arguments)
{
    char *message = ct_format_list(format, arguments), *shown = ct_printable(message);
    fprintf(stderr, "comptrace: %s\n", shown);
    free(shown);
    free(message);
}

bool ct_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return false;
}

void ct_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fflush(stdout);
    _exit(CT_EXIT_BAD_INPUT);
}

bool ct_was_written(int error, const char *path)
{
    /* A reader such as `head` may have seen enough. */
    return !error || error == -EPIPE ||
           ct_complain("cannot write %s: %s", path ? path : "the output", strerror(-error));
}

void ct_make_folder(const char *path)
{
    char *inside = ct_format("%s/.", path);
    for (char *slash = inside; *path && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(inside, 0777) != 0 && errno != EEXIST)
            ct_fail("cannot make the folder %s: %s", inside, strerror(errno));
        *slash = '/';
    }
    if (access(*path ? inside : path, W_OK) != 0)
        ct_fail("cannot write in %s: %s", path, strerror(errno));
    free(inside);
}
