#include "cli/launch/installed.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"

char *ct_find_installed(const char *name, bool is_required)
{
    static const char *const places[] = { ".", CT_LIBRARY_FROM_COMMAND };
    char *self = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!self) {
        if (is_required)
            ct_error("cannot find %s without /proc: %s", name, strerror(errno));
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    for (size_t i = 0; i < CT_COUNT(places) && !found; i++) {
        char *path = ct_asprintf("%s/%s/%s", self, places[i], name);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found && is_required)
        ct_error("cannot find %s in %s or %s/%s", name, self, self, places[1]);
    free(self);
    return found;
}
