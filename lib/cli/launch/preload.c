#include "cli/launch/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/os.h"
#include "base/text.h"
#include "cli/launch/installed.h"
#include "cli/launch/run_folder.h"
#include "cli/support/buffer.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"

/* The loader splits the list at these. */
#define SEPARATORS " :"

static bool anyone_can_read(const char *file)
{
    char *path = ct_check_alloc(strdup(file));
    struct stat status;
    bool open_to_all = stat(path, &status) == 0 && status.st_mode & S_IROTH;
    for (char *slash; open_to_all && (slash = strrchr(path, '/')) && slash != path;) {
        *slash = '\0';
        open_to_all = stat(path, &status) == 0 && status.st_mode & S_IXOTH;
    }
    free(path);
    return open_to_all;
}

static bool fits_in_list(const char *path)
{
    return !strpbrk(path, SEPARATORS "$");
}

/* Root's children may become users who cannot read root's files. */
static bool suits_all_children(const char *path)
{
    return fits_in_list(path) && (geteuid() != 0 || anyone_can_read(path));
}

static int copy_file(const char *from, const char *to)
{
    struct ct_file file;
    int error = ct_file_begin(&file, to);
    if (error)
        return error;
    int source = open(from, O_RDONLY | O_CLOEXEC);
    ssize_t sent = -1;
    if (source >= 0 && fchmod(file.fd, 0644) == 0)
        while ((sent = sendfile(file.fd, source, NULL, 1 << 20)) > 0)
            continue;
    error = sent == 0 ? 0 : -errno;
    close(source);
    return ct_file_finish(&file, error);
}

/* The name can be guessed, so someone else may have made the folder first. */
static bool make_own_folder(const char *path)
{
    struct stat status;
    struct statvfs system;
    if (ct_make_public_folder(path) != 0 || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return false;
    if (suits_all_children(path) && statvfs(path, &system) == 0 && !(system.f_flag & ST_NOEXEC))
        return true;
    rmdir(path);
    return false;
}

/* Users share /tmp, and machines of different kinds may share a home. */
static uint64_t hash_of_origin(const char *library)
{
    struct utsname system;
    uname(&system);
    return ct_hash(library, (size_t)(ct_base_name(library) - library),
                   ct_hash(system.machine, strlen(system.machine), geteuid()));
}

/* The copy is never removed, since a daemon may need it. The next run renews it in place. */
static char *copy_to(const char *cache, const char *library, const char *name)
{
    if (!cache || *cache != '/')
        return NULL;
    mkdir(cache, 0700);
    char *folder = ct_asprintf("%s/comptrace-%016jx", cache, (uintmax_t)hash_of_origin(library));
    char *copy = ct_asprintf("%s/%s", folder, name), *entry = NULL;
    if (make_own_folder(folder) && copy_file(library, copy) == 0 &&
        ct_run_folder_add(folder, name) == 0)
        entry = ct_run_folder_path(folder, name);
    free(copy);
    free(folder);
    return entry;
}

/* /tmp comes last: it gets cleaned, and a service may have one of its own. */
static char *copy_to_cache(const char *library, const char *name)
{
    const char *home = ct_getenv("HOME");
    char *in_home = home ? ct_asprintf("%s/.cache", home) : NULL, *entry = NULL;
    const char *const caches[] = { ct_getenv("XDG_CACHE_HOME"),
                                   geteuid() == 0 ? "/var/cache" : in_home, "/var/tmp", "/tmp" };
    for (size_t i = 0; i < CT_COUNT(caches) && !entry; i++)
        entry = copy_to(caches[i], library, name);
    free(in_home);
    return entry;
}

static char *entry_for(const char *library, const char *name)
{
    char *folder = ct_asprintf("%.*s", (int)(strrchr(library, '/') - library), library);
    char *in_place = fits_in_list(folder) ? ct_run_folder_path(folder, name) : NULL;
    free(folder);
    if (in_place && suits_all_children(library))
        return in_place;
    char *copy = copy_to_cache(library, name);
    if (!copy)
        return in_place;
    free(in_place);
    return copy;
}

static bool is_comptrace_library(const char *path)
{
    static const char *const stems[] = { "libcomptrace.so", "libcomptrace-patch.so" };
    for (size_t i = 0; i < CT_COUNT(stems); i++)
        if (strncmp(ct_base_name(path), stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

static void set_variable(const char *entry)
{
    const char *inherited = ct_getenv("LD_PRELOAD");
    char *others = ct_check_alloc(strdup(inherited ? inherited : "")), *rest = others;
    struct ct_buffer list = { 0 };
    for (const char *other; (other = strsep(&rest, SEPARATORS));) {
        if (*other && !is_comptrace_library(other)) {
            ct_buffer_add(&list, other, strlen(other));
            ct_buffer_add(&list, ":", 1);
        }
    }
    ct_buffer_add(&list, entry, strlen(entry) + 1);
    setenv("LD_PRELOAD", list.bytes, 1);
    free(list.bytes);
    free(others);
}

bool ct_preload(const char *name)
{
    char *library = ct_find_installed(name, true);
    char *entry = library ? entry_for(library, name) : NULL;
    bool is_set = entry;
    if (entry)
        set_variable(entry);
    else if (library)
        ct_error("cannot preload %s from there, or keep a copy in a cache or in /tmp; install it "
                 "under a path with no space, colon or dollar sign",
                 library);
    free(entry);
    free(library);
    return is_set;
}
