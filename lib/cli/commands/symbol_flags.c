#include "cli/commands/symbol_flags.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/support/messages.h"

bool ct_read_symbol_flag(struct ct_search_paths *paths, int flag)
{
    if (flag != CT_FLAG_SYSROOT && flag != CT_FLAG_DEBUG_DIR)
        return false;
    const char *directory = optarg;
    const char *name = flag == CT_FLAG_SYSROOT ? "--sysroot" : "--debug-dir";
    struct stat status;
    int error = stat(directory, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (error)
        ct_fail("%s %s: %s", name, directory, strerror(error));
    if (flag == CT_FLAG_SYSROOT)
        paths->sysroot = directory;
    else if (paths->debug_directory_count < CT_DEBUG_DIRECTORY_LIMIT)
        paths->debug_directories[paths->debug_directory_count++] = directory;
    else
        ct_fail("%s may be given up to %d times", name, CT_DEBUG_DIRECTORY_LIMIT);
    return true;
}
