#include "base/thread_name.h"

#include <string.h>

#include "base/text.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

void ct_fold_thread_name(char name[CT_THREAD_NAME_SIZE])
{
    char *end = name + strlen(name), *space = strchr(name, ' ');
    /* Python adds the target, of which the kernel keeps more or less as the number grows. */
    if (space && ct_starts_with(name, "Thread-") && is_digit(space[-1]))
        *(end = space) = '\0';
    if (end > name && (end[-1] == ']' || end[-1] == ')' || end[-1] == '>'))
        end--;
    char *start = end;
    while (start > name && is_digit(start[-1]))
        start--;
    if (start < end) {
        *start = '*';
        memmove(start + 1, end, strlen(end) + 1);
    }
}
