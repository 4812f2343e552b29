#include "cli/launch/attach/library_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/os.h"
#include "base/text.h"
#include "cli/launch/attach/proc.h"
#include "cli/launch/installed.h"
#include "cli/support/messages.h"
#include "cli/symbols/debug_files.h"
#include "config/attach_request.h"

bool ct_library_file_open(struct ct_library_file *library)
{
    *library = (struct ct_library_file){ .path = ct_find_installed(CT_ATTACHED_LIBRARY, true) };
    return library->path && (ct_elf_open(&library->contents, library->path) ||
                             ct_error("%s is not a library for this machine", library->path));
}

void ct_library_file_close(struct ct_library_file *library)
{
    ct_elf_close(&library->contents);
    free(library->path);
}

/* The rest is for debuggers. */
static size_t loaded_size(const struct ct_library_file *library)
{
    const Elf64_Phdr *segments;
    size_t size = 0;
    for (size_t i = 0, count = ct_elf_segments(&library->contents, &segments); i < count; i++)
        size = CT_MAX(size, segments[i].p_offset + segments[i].p_filesz);
    return CT_MIN(size, library->contents.size);
}

static bool has_same_build(const struct ct_host *host, const struct ct_library_file *library)
{
    char *path = ct_path_under(ct_proc_path(host->task, "root").text, library->path);
    struct ct_elf_file theirs = { 0 };
    struct stat status;
    const uint8_t *id, *their_id;
    size_t size = ct_elf_build_id(&library->contents, &id);
    bool is_same = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   ct_elf_open(&theirs, path) && size &&
                   ct_elf_build_id(&theirs, &their_id) == size && memcmp(id, their_id, size) == 0;
    ct_elf_close(&theirs);
    free(path);
    return is_same;
}

/* No link is followed, since the host may have made it. */
static int open_folder_for_copy(const struct ct_host *host, const char **hosts_path)
{
    static const char *const folders[] = { "root/tmp", "root/run", "root/." };
    for (size_t i = 0; i < CT_COUNT(folders); i++) {
        struct statvfs mount;
        *hosts_path = strchr(folders[i], '/');
        int fd = open(ct_proc_path(host->task, folders[i]).text,
                      O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd >= 0 && fstatvfs(fd, &mount) == 0 && !(mount.f_flag & ST_NOEXEC) &&
            faccessat(fd, ".", W_OK, AT_EACCESS) == 0)
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

bool ct_can_deliver(const struct ct_host *host, const struct ct_library_file *library,
                    enum ct_delivery_way way)
{
    struct statfs proc;
    if (way == CT_AS_INSTALLED)
        return has_same_build(host, library);
    if (way == CT_IN_MEMORY_FILE)
        return statfs(ct_proc_path(host->task, "root/proc").text, &proc) == 0 &&
               proc.f_type == PROC_SUPER_MAGIC;
    const char *path;
    int folder = open_folder_for_copy(host, &path);
    return folder >= 0 && close(folder) == 0;
}

int ct_open_memory_file(const struct ct_host *host, int hosts_fd, size_t size)
{
    char name[32];
    struct stat status;
    snprintf(name, sizeof name, "fd/%d", hosts_fd);
    int fd = open(ct_proc_path(host->task, name).text, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    /* Only a memory file can be sealed. Were it to shrink, we would die of SIGBUS. */
    if (fd < 0 ||
        (fstat(fd, &status) == 0 && !status.st_size && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
         ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) == 0))
        return fd;
    close(fd);
    return -1;
}

static bool write_and_close(int fd, const struct ct_library_file *library)
{
    bool is_written = fd >= 0 && ct_write_all(fd, (const char *)library->contents.bytes,
                                              loaded_size(library)) == 0;
    return fd >= 0 && close(fd) == 0 && is_written;
}

static bool deliver_copy(const struct ct_host *host, const struct ct_library_file *library,
                         struct ct_delivery *delivery)
{
    const char *folder;
    if ((delivery->folder = open_folder_for_copy(host, &folder)) < 0)
        return false;
    snprintf(delivery->name, sizeof delivery->name, "%016" PRIx64 "-" CT_ATTACHED_LIBRARY,
             ct_arbitrary_number());
    snprintf(delivery->path, sizeof delivery->path, "%s" CT_ATTACH_MARK "%s", folder,
             delivery->name);
    int fd =
        openat(delivery->folder, delivery->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        fchmod(fd, 0644);
    return write_and_close(fd, library);
}

bool ct_deliver(const struct ct_host *host, const struct ct_library_file *library,
                enum ct_delivery_way way, int memory_file, struct ct_delivery *delivery)
{
    *delivery = (struct ct_delivery){ .folder = -1 };
    if (way == CT_AS_COPY)
        return deliver_copy(host, library, delivery);
    if (way == CT_AS_INSTALLED) {
        const char *name = ct_base_name(library->path);
        return snprintf(delivery->path, sizeof delivery->path, "%.*s" CT_ATTACH_MARK "%s",
                        (int)(name - library->path - 1), library->path,
                        name) < (int)sizeof delivery->path;
    }
    snprintf(delivery->path, sizeof delivery->path, "/proc/thread-self/fd" CT_ATTACH_MARK "%d",
             memory_file);
    return write_and_close(ct_open_memory_file(host, memory_file, loaded_size(library)), library);
}

void ct_delivery_end(struct ct_delivery *delivery)
{
    if (delivery->folder < 0)
        return;
    unlinkat(delivery->folder, delivery->name, 0);
    close(delivery->folder);
}
