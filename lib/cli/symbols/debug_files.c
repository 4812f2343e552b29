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
#include "base/crc32.h"
#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "snapshot/site.h"

/* How much a file can tell about the module, least first. */
enum quality { ABSENT, OTHER_BUILD, EXPORTS_ONLY, SYMBOLS, DEBUG_INFO };

struct search {
    const struct comptrace_module *module;
    uint64_t unix_ns;
    bool is_sure;     /* of the file that is being tried */
    char *debug_link; /* the name that the binary gives for its debug file */
    GElf_Word link_checksum;
    enum quality quality; /* of the best so far */
    int fd;
    char *path;
};

int ct_open_regular_file(const char *path, int flags)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags)
               : -1;
}

static bool is_unchanged(const struct search *search, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    uint64_t changed_ns = ct_timespec_ns(status.st_ctim);
    uint64_t stamp_ms = ct_module_stamp(search->module).unix_ms;
    return changed_ns <= search->unix_ns && (!stamp_ms || stamp_ms == changed_ns / CT_NS_PER_MS);
}

static uint32_t checksum_of(Elf *elf)
{
    struct ct_crc32 crc;
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    ct_crc32_start(&crc);
    ct_crc32_add(&crc, bytes, bytes ? size : 0);
    return crc.value;
}

static bool is_same_build(const struct search *search, Elf *elf, int fd)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (!search->module->build_id)
        return size == 0 && (search->debug_link ? checksum_of(elf) == search->link_checksum
                                                : is_unchanged(search, fd));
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

/* Keeps the file if it is the best so far. Takes over `path`. */
static enum quality try_file(struct search *search, char *path)
{
    int fd = search->quality < DEBUG_INFO ? ct_open_regular_file(path, 0) : -1;
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    enum quality quality = ABSENT;
    if (elf && elf_kind(elf) == ELF_K_ELF)
        quality = search->is_sure || is_same_build(search, elf, fd) ? quality_of(elf) : OTHER_BUILD;
    const char *link = quality > OTHER_BUILD && !search->debug_link
                           ? dwelf_elf_gnu_debuglink(elf, &search->link_checksum)
                           : NULL;
    if (link)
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
    if (id && strlen(id) > 2) {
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

/* An absolute link must not lead out of the root. */
char *ct_path_under(const char *root, const char *path)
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

/* With a build ID or a checksum to go by, a file from any other place can be trusted too. */
static void search_debug_files(struct search *search, const struct ct_search_paths *paths)
{
    static const char system_directory[] = "/usr/lib/debug";
    const char *root = ct_sysroot(paths), *path = search->module->path;
    int folder = (int)(ct_base_name(path) - path);
    if (*root)
        try_file(search, ct_asprintf("%s", path));
    if (search->debug_link) {
        try_file(search, ct_asprintf("%s%.*s%s", root, folder, path, search->debug_link));
        try_file(search, ct_asprintf("%s%.*s.debug/%s", root, folder, path, search->debug_link));
    }
    for (size_t i = 0; i < paths->debug_directory_count; i++)
        search_debug_directory(search, "", paths->debug_directories[i]);
    if (*root)
        search_debug_directory(search, root, system_directory);
    search_debug_directory(search, "", system_directory);
}

struct ct_symbol_file ct_open_symbol_file(const struct ct_search_paths *paths,
                                          struct ct_debuginfod *debuginfod,
                                          const struct comptrace_module *module, uint64_t unix_ns,
                                          const char *held_path)
{
    struct search search = { .module = module, .unix_ns = unix_ns, .fd = -1 };
    elf_version(EV_CURRENT);
    enum quality binary = try_file(&search, ct_path_under(ct_sysroot(paths), module->path));
    if (held_path && binary <= OTHER_BUILD) {
        search.is_sure = true;
        try_file(&search, ct_asprintf("%s", held_path));
        search.is_sure = false;
    }
    if (module->build_id || search.debug_link)
        search_debug_files(&search, paths);
    /* The vDSO's path has no slash, and no server has its file. */
    char *fetched =
        debuginfod && module->build_id && search.quality < DEBUG_INFO && strchr(module->path, '/')
            ? ct_debuginfod_fetch(debuginfod, module->build_id, ct_base_name(module->path))
            : NULL;
    if (fetched)
        try_file(&search, fetched);
    free(search.debug_link);
    return (struct ct_symbol_file){ search.fd, search.path,
                                    binary == ABSENT        ? CT_BINARY_ABSENT
                                    : binary == OTHER_BUILD ? CT_BINARY_REPLACED
                                                            : CT_BINARY_SAME };
}

uint64_t ct_binary_change_time(const struct ct_search_paths *paths,
                               const struct comptrace_module *module)
{
    struct stat status;
    char *path = ct_path_under(ct_sysroot(paths), module->path);
    bool exists = path && stat(path, &status) == 0;
    free(path);
    return exists ? ct_timespec_ns(status.st_ctim) : 0;
}
