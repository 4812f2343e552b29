#include "cli/symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "profile/modules.h"

/* How much a file can tell about the module, least first. */
enum quality { ABSENT, OTHER_BUILD, EXPORTS_ONLY, SYMBOLS, DEBUG_INFO };

struct search {
    const struct comptrace_module *module;
    uint64_t unix_ns;
    char *debug_link;     /* the name that the binary gives for its debug file */
    enum quality quality; /* of the best so far */
    int fd;
    char *path;
};

static uint64_t change_ns(const struct stat *status)
{
    return (uint64_t)status->st_ctim.tv_sec * CT_NS_PER_SECOND + (uint64_t)status->st_ctim.tv_nsec;
}

static bool is_same_build(const struct search *search, Elf *elf, const struct stat *status)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (!search->module->build_id)
        return size == 0 && change_ns(status) <= search->unix_ns;
    char hex[2 * CT_BUILD_ID_LIMIT + 1];
    struct ct_text text = ct_text_over(hex, sizeof hex);
    for (ssize_t i = 0; i < size; i++)
        ct_text_add_hex(&text, ((const uint8_t *)bytes)[i], 2);
    return !text.overflowed && strcasecmp(hex, search->module->build_id) == 0;
}

static enum quality quality_of(Elf *elf)
{
    enum quality quality = EXPORTS_ONLY;
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return quality;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || header.sh_type == SHT_NOBITS)
            continue;
        if (strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0)
            return DEBUG_INFO;
        if (header.sh_type == SHT_SYMTAB)
            quality = SYMBOLS;
    }
    return quality;
}

/* Keeps the file if it is the best so far. Takes over `path`, which may name a pipe or a device. */
static enum quality try_file(struct search *search, char *path)
{
    struct stat status;
    bool should_open =
        search->quality < DEBUG_INFO && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = should_open ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    enum quality quality = ABSENT;
    if (elf && elf_kind(elf) == ELF_K_ELF)
        quality = is_same_build(search, elf, &status) ? quality_of(elf) : OTHER_BUILD;
    GElf_Word checksum;
    const char *link = quality > OTHER_BUILD ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;
    if (link && !search->debug_link)
        search->debug_link = ct_check_alloc(strdup(link));
    elf_end(elf);

    if (quality > OTHER_BUILD && quality > search->quality) {
        int previous_fd = search->fd;
        char *previous_path = search->path;
        search->quality = quality;
        search->fd = fd;
        search->path = path;
        fd = previous_fd;
        path = previous_path;
    }
    if (fd >= 0)
        close(fd);
    free(path);
    return quality;
}

static void search_debug_directory(struct search *search, const char *root, const char *directory)
{
    const char *path = search->module->path, *id = search->module->build_id;
    const char *name = ct_base_name(path);
    if (strlen(id) > 2) {
        try_file(search, ct_asprintf("%s%s/.build-id/%.2s/%s.debug", root, directory, id, id + 2));
        try_file(search, ct_asprintf("%s%s/%.2s/%s.debug", root, directory, id, id + 2));
    }
    try_file(search, ct_asprintf("%s%s/%s.debug", root, directory, name));
    try_file(search, ct_asprintf("%s%s/%s", root, directory, name));
    if (search->debug_link) {
        try_file(search, ct_asprintf("%s%s/%s", root, directory, search->debug_link));
        try_file(search, ct_asprintf("%s%s%.*s%s", root, directory, (int)(name - path), path,
                                     search->debug_link));
    }
}

/* Follows links as a process inside the root would: an absolute one must not lead out of it. */
static char *path_under(const char *root, const char *path)
{
    int root_fd = *root ? open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
    int fd = root_fd < 0 ? -1 : (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
    char *joined = ct_asprintf("%s%s", root, path), *resolved = NULL;
    if (fd >= 0) {
        char *link = ct_asprintf("/proc/self/fd/%d", fd);
        struct stat wanted, found;
        resolved = realpath(link, NULL);
        /* Under /proc/PID/root the name may belong to another mount namespace. */
        if (resolved && (fstat(fd, &wanted) || stat(resolved, &found) ||
                         wanted.st_ino != found.st_ino || wanted.st_dev != found.st_dev)) {
            free(resolved);
            resolved = NULL;
        }
        free(link);
        close(fd);
    }
    if (root_fd >= 0)
        close(root_fd);
    if (!resolved)
        return joined;
    free(joined);
    return resolved;
}

int ct_open_symbol_file(const struct ct_search_paths *paths, const struct comptrace_module *module,
                        uint64_t unix_ns, char **path, bool *is_other_build)
{
    static const char system_directory[] = "/usr/lib/debug";
    const char *root = paths->sysroot ? paths->sysroot : "";
    struct search search = { .module = module, .unix_ns = unix_ns, .fd = -1 };
    elf_version(EV_CURRENT);
    enum quality binary = try_file(&search, path_under(root, module->path));
    /* With a build ID to check, a file from any other place can be trusted too. */
    if (module->build_id) {
        int folder = (int)(ct_base_name(module->path) - module->path);
        if (*root)
            try_file(&search, ct_asprintf("%s", module->path));
        if (search.debug_link) {
            try_file(&search,
                     ct_asprintf("%s%.*s%s", root, folder, module->path, search.debug_link));
            try_file(&search,
                     ct_asprintf("%s%.*s.debug/%s", root, folder, module->path, search.debug_link));
        }
        for (size_t i = 0; i < paths->debug_directory_count; i++)
            search_debug_directory(&search, "", paths->debug_directories[i]);
        if (*root)
            search_debug_directory(&search, root, system_directory);
        search_debug_directory(&search, "", system_directory);
    }
    free(search.debug_link);
    *is_other_build = binary == OTHER_BUILD && search.fd < 0;
    *path = search.path;
    return search.fd;
}

uint64_t ct_binary_change_time(const struct ct_search_paths *paths,
                               const struct comptrace_module *module)
{
    struct stat status;
    char *path = path_under(paths->sysroot ? paths->sysroot : "", module->path);
    bool exists = path && stat(path, &status) == 0;
    free(path);
    return exists ? change_ns(&status) : 0;
}
