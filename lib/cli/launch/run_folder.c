#include "cli/launch/run_folder.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/file.h"
#include "cli/launch/empty_library.h"
#include "cli/support/strings.h"
#include "config/run_folder.h"
#include "loader/patching/elf_file.h"

/* What $PLATFORM can be: the kernel's AT_PLATFORM, or on x86 glibc's own name for the CPU. */
static const struct {
    const char *name;
    uint16_t machine;
} platforms[] = { { "x86_64", EM_X86_64 },   { "haswell", EM_X86_64 }, { "xeon_phi", EM_X86_64 },
                  { "i686", EM_386 },        { "i586", EM_386 },       { "v7l", EM_ARM },
                  { "aarch64", EM_AARCH64 }, { "v8l", EM_ARM } };

int ct_make_public_folder(const char *path)
{
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST ? 0 : -errno;
    return chmod(path, 0755) == 0 ? 0 : -errno;
}

static int write_empty_library(const char *path, uint16_t machine, const char *auxiliary)
{
    struct ct_file file;
    int error = ct_file_begin(&file, path);
    if (error)
        return error;
    error = fchmod(file.fd, 0644) == 0
                ? ct_empty_library_write(machine, auxiliary, ct_file_write, &file)
                : -errno;
    return ct_file_finish(&file, error);
}

static int add_platform(const char *folder, size_t index, const char *library)
{
    char *subfolder = ct_asprintf("%s/%s", folder, platforms[index].name);
    char *path = ct_asprintf("%s/%s", subfolder, library);
    char *target = ct_asprintf("../../%s", library);
    int error = ct_make_public_folder(subfolder);
    if (!error && platforms[index].machine != CT_THIS_MACHINE)
        error = write_empty_library(path, platforms[index].machine, NULL);
    else if (!error && symlink(target, path) != 0 && errno != EEXIST)
        error = -errno;
    free(target);
    free(path);
    free(subfolder);
    return error;
}

int ct_run_folder_add(const char *parent, const char *library)
{
    char *folder = ct_asprintf("%s/" CT_RUN_FOLDER, parent);
    char *path = ct_asprintf("%s/%s", folder, library);
    char *auxiliary = ct_asprintf("$ORIGIN/../%s", library);
    int error = ct_make_public_folder(folder);
    for (size_t i = 0; i < CT_COUNT(platforms) && !error; i++)
        error = add_platform(folder, i, library);
    if (!error)
        error = write_empty_library(path, CT_THIS_MACHINE, auxiliary);
    free(auxiliary);
    free(path);
    free(folder);
    return error;
}

static bool has_entry(const char *parent, const char *platform, const char *library)
{
    char *path = ct_asprintf("%s/" CT_RUN_FOLDER "/%s/%s", parent, platform, library);
    bool found = access(path, R_OK) == 0;
    free(path);
    return found;
}

char *ct_run_folder_path(const char *parent, const char *library)
{
    bool is_whole = has_entry(parent, ".", library), is_known = false;
    /* An emulator may give no platform, or one of its own. */
    const char *own = (const char *)getauxval(AT_PLATFORM);
    for (size_t i = 0; i < CT_COUNT(platforms); i++) {
        is_whole &= has_entry(parent, platforms[i].name, library);
        is_known |=
            own && platforms[i].machine == CT_THIS_MACHINE && strcmp(own, platforms[i].name) == 0;
    }
    /* Without the braces, make would expand the P alone. */
    return is_whole ? ct_asprintf("%s/" CT_RUN_FOLDER "/%s%s", parent,
                                  is_known ? "${PLATFORM}/" : "", library)
                    : NULL;
}
