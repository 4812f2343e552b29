#include "cli/launch/scan/code_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/launch/scan/tasks.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "cli/symbols/debug_files.h"

enum { MOST_MAPPED_KB = 96 << 10 };

static struct ct_code_file *new_file(struct ct_code_files *files, const char *path)
{
    struct ct_code_file *file = ct_alloc(&files->arena, sizeof *file);
    file->module.public.path = path ? ct_copy_string(&files->arena, path) : NULL;
    file->fd = -1;
    ct_append(&files->arena, &files->list, file);
    return file;
}

static void close_file(struct ct_code_file *file)
{
    if (file->cfi)
        dwarf_cfi_end(file->cfi);
    elf_end(file->elf);
    if (file->image)
        munmap(file->image, (size_t)file->status.st_size);
    file->image = NULL;
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
    file->elf = NULL;
    file->cfi = NULL;
    file->bytes = (struct ct_elf_file){ 0 };
    file->go = (struct ct_go_table){ 0 };
}

bool ct_code_file_is_intact(struct ct_code_file *file)
{
    struct stat now;
    if (file->fd >= 0 && (fstat(file->fd, &now) != 0 || now.st_size != file->status.st_size ||
                          ct_timespec_ns(now.st_mtim) != ct_timespec_ns(file->status.st_mtim)))
        close_file(file);
    return file->fd >= 0;
}

/*
 * Takes over `path`. Only the inode's low bits are compared, since overlayfs and btrfs report
 * another device, and overlayfs may set the high ones.
 */
static int open_if_same(char *path, const struct ct_mapping *mapping, struct stat *status)
{
    int fd = ct_open_regular_file(path, 0);
    free(path);
    if (fd < 0 || (fstat(fd, status) == 0 && (uint32_t)status->st_ino == (uint32_t)mapping->inode))
        return fd;
    close(fd);
    return -1;
}

/* Only the first two reach a deleted file, and the first takes privilege. */
static int find_file(const struct ct_mapping *mapping, pid_t pid, const char *root,
                     struct stat *status)
{
    int fd = open_if_same(ct_asprintf("/proc/%d/map_files/%jx-%jx", pid, (uintmax_t)mapping->start,
                                      (uintmax_t)mapping->end),
                          mapping, status);
    if (fd < 0)
        fd = open_if_same(ct_path_under(root, mapping->path), mapping, status);
    if (fd < 0)
        fd = open_if_same(ct_asprintf("%s", mapping->path), mapping, status);
    return fd < 0 ? open_if_same(ct_asprintf("/proc/%d/exe", pid), mapping, status) : fd;
}

static void read_file(struct ct_code_files *files, struct ct_code_file *file)
{
    elf_version(EV_CURRENT);
    /* What libelf maps may be a copy instead, whose pages could not be released. */
    size_t file_size = (size_t)file->status.st_size;
    void *image = mmap(NULL, file_size, PROT_READ, MAP_PRIVATE, file->fd, 0);
    file->image = image == MAP_FAILED ? NULL : image;
    file->elf = file->image ? elf_memory(image, file_size) : NULL;
    file->bytes = ct_elf_file_of(file->elf);
    if (!file->bytes.bytes) {
        close_file(file);
        return;
    }
    file->cfi = dwarf_getcfi_elf(file->elf);
    file->go = ct_read_go_table(&file->bytes);
    const Elf64_Phdr *segments;
    file->segment_count = ct_elf_segments(&file->bytes, &segments);
    file->segments = ct_alloc(&files->arena, file->segment_count * sizeof *segments);
    for (size_t i = 0; i < file->segment_count; i++)
        file->segments[i] = segments[i];
    const uint8_t *id;
    size_t size = ct_elf_build_id(&file->bytes, &id);
    char hex[2 * CT_BUILD_ID_LIMIT + 1];
    struct ct_text text = ct_text_over(hex, sizeof hex);
    for (size_t i = 0; i < size; i++)
        ct_text_add_hex(&text, id[i], 2);
    if (size)
        file->module.public.build_id = ct_copy_string(&files->arena, hex);
    else
        file->module.stamp =
            (struct ct_file_stamp){ ct_timespec_ns(file->status.st_ctim) / CT_NS_PER_MS,
                                    file->status.st_uid };
}

static struct ct_entry *entry_for(struct ct_code_files *files, const struct ct_mapping *mapping,
                                  const char *kind)
{
    char *key = ct_asprintf("%s %ju %ju %s", kind, (uintmax_t)mapping->device,
                            (uintmax_t)mapping->inode, mapping->path);
    struct ct_entry *entry = ct_intern(&files->arena, &files->by_identity, key, strlen(key));
    free(key);
    return entry;
}

struct ct_code_file *ct_open_code_file(struct ct_code_files *files,
                                       const struct ct_mapping *mapping, pid_t pid, pid_t relative)
{
    struct ct_entry *entry = entry_for(files, mapping, "open");
    if (entry->value && ct_code_file_is_intact(entry->value))
        return entry->value;
    struct stat status;
    char *root = ct_asprintf("/proc/%d/root", pid);
    if (access(root, X_OK) != 0) {
        free(root);
        root = ct_asprintf("/proc/%d/root", relative);
    }
    int fd = find_file(mapping, pid, root, &status);
    /* Another process that has it may yet lead to it. */
    if (fd < 0)
        entry = entry_for(files, mapping, "missing");
    if (fd >= 0 || !entry->value)
        entry->value = new_file(files, mapping->path);
    struct ct_code_file *file = entry->value;
    if (fd >= 0) {
        file->fd = fd;
        file->status = status;
        file->root = ct_copy_string(&files->arena, root);
        read_file(files, file);
    }
    free(root);
    return file;
}

struct ct_code_file *ct_generated_code_of(struct ct_code_files *files, pid_t pid)
{
    enum { CLOCK_ERROR_MS = 20 };
    struct ct_task task;
    char *map = ct_asprintf(CT_PERF_MAP_PREFIX "%d" CT_PERF_MAP_SUFFIX, pid);
    bool has_map = access(map, F_OK) == 0 && ct_read_task(pid, &task);
    struct ct_code_file *file = new_file(files, has_map ? map : NULL);
    if (has_map)
        file->module.stamp = (struct ct_file_stamp){ task.start_unix_ms - CLOCK_ERROR_MS,
                                                     (uint64_t)ct_task_status(pid, "Uid") };
    free(map);
    return file;
}

/* An unreadable file's addresses are taken to be its offsets, as they usually are. */
static uint64_t address_in_file(const struct ct_mapping *mapping, uint64_t address)
{
    if (!mapping->path)
        return address;
    uint64_t offset = address - mapping->start + mapping->file_offset;
    const Elf64_Phdr *segments = mapping->file->segments;
    for (size_t i = 0; i < mapping->file->segment_count; i++)
        if (segments[i].p_type == PT_LOAD && offset - segments[i].p_offset < segments[i].p_filesz)
            return offset - segments[i].p_offset + segments[i].p_vaddr;
    return offset;
}

bool ct_limit_mapped_pages(const struct ct_code_files *files)
{
    if (ct_task_status(getpid(), "RssFile") < MOST_MAPPED_KB)
        return false;
    for (size_t i = 0; i < files->list.count; i++) {
        const struct ct_code_file *file = files->list.items[i];
        if (file->image)
            madvise(file->image, (size_t)file->status.st_size, MADV_DONTNEED);
    }
    return true;
}

struct ct_code_point *ct_code_point_at(struct ct_code_files *files,
                                       const struct ct_mapping *mapping, uint64_t address)
{
    struct ct_code_file *file = mapping->file;
    uint64_t offset = address_in_file(mapping, address - 1) + 1;
    struct ct_entry *entry =
        ct_intern(&files->arena, &file->points_by_offset, &offset, sizeof offset);
    if (!entry->value) {
        struct ct_code_point *point = entry->value = ct_alloc(&files->arena, sizeof *point);
        point->file = file;
        point->offset = offset;
        ct_code_file_is_intact(file);
        point->rule = ct_frame_rule_at(file->cfi, &file->go, offset - 1);
        ct_append(&files->arena, &file->points, point);
        if (++files->point_count % CT_POINTS_BETWEEN_LIMITS == 0)
            ct_limit_mapped_pages(files);
    }
    return entry->value;
}

void ct_code_files_free(struct ct_code_files *files)
{
    for (size_t i = 0; i < files->list.count; i++)
        close_file(files->list.items[i]);
    ct_arena_free(&files->arena);
}
