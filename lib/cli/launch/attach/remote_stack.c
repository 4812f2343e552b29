#include "cli/launch/attach/remote_stack.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "cli/support/strings.h"
#include "cli/symbols/debug_files.h"

static int open_and_free(char *path)
{
    int fd = ct_open_regular_file(path, 0);
    free(path);
    return fd;
}

/* The first way needs privilege, the second a file that is still there, and the third no chroot. */
static int open_mapped_file(const struct ct_host *host, const struct ct_mapping *mapping)
{
    int fd = open_and_free(ct_asprintf("/proc/%d/map_files/%" PRIxPTR "-%" PRIxPTR, host->task,
                                       mapping->range.start,
                                       mapping->range.start + mapping->range.size));
    if (fd < 0)
        fd = open_and_free(ct_asprintf("/proc/%d/root%s", host->task, mapping->path));
    return fd < 0 ? ct_open_regular_file(mapping->path, 0) : fd;
}

static int find_file(Dwfl_Module *module, void **host, const char *name, Dwarf_Addr start,
                     char **path, Elf **elf)
{
    const struct ct_mapping *mapping = ct_host_mapping_at(*host, start);
    int fd = mapping && *mapping->path == '/' ? open_mapped_file(*host, mapping) : -1;
    /* This reads the vDSO, and a deleted file, from memory. */
    return fd < 0 ? dwfl_linux_proc_find_elf(module, host, name, start, path, elf) : fd;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libdw's signature */
static int find_no_debug_file(Dwfl_Module *module, void **host, const char *name, Dwarf_Addr start,
                              const char *path, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)host, (void)name, (void)start, (void)path, (void)link, (void)crc,
        (void)found;
    return -1;
}

static int hand_host(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                     void *host)
{
    (void)module, (void)name, (void)start;
    *data = host;
    return DWARF_CB_OK;
}

static uint64_t hash_code(const struct ct_host *host)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < host->mappings.count; i++) {
        const struct ct_mapping *mapping = host->mappings.items[i];
        if (mapping->is_executable && mapping->inode)
            hash = ct_mix2(hash, ct_mix2(mapping->range.start, mapping->inode));
    }
    return hash;
}

void ct_remote_unwinder_refresh(struct ct_remote_unwinder *unwinder)
{
    static const Dwfl_Callbacks callbacks = { .find_elf = find_file,
                                              .find_debuginfo = find_no_debug_file };
    uint64_t hash = hash_code(unwinder->host);
    bool is_new = !unwinder->session;
    if (is_new ? !(unwinder->session = dwfl_begin(&callbacks)) : hash == unwinder->code_hash)
        return;
    unwinder->code_hash = hash;
    dwfl_report_begin(unwinder->session);
    dwfl_linux_proc_report(unwinder->session, unwinder->host->task);
    dwfl_report_end(unwinder->session, NULL, NULL);
    dwfl_getmodules(unwinder->session, hand_host, (void *)unwinder->host, 0);
    if (is_new)
        dwfl_linux_proc_attach(unwinder->session, unwinder->host->task, true);
}

void ct_remote_unwinder_free(struct ct_remote_unwinder *unwinder)
{
    dwfl_end(unwinder->session);
    unwinder->session = NULL;
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
    struct ct_remote_stack *stack = argument;
    Dwarf_Addr pc;
    bool was_interrupted;
    if (stack->depth == CT_REMOTE_DEPTH || !dwfl_frame_pc(frame, &pc, &was_interrupted))
        return DWARF_CB_ABORT;
    stack->crosses_signal |= was_interrupted && stack->depth;
    stack->frames[stack->depth++] = pc - !was_interrupted;
    return DWARF_CB_OK;
}

void ct_unwind_tracee(struct ct_remote_unwinder *unwinder, const struct ct_tracee *tracee,
                      struct ct_remote_stack *stack)
{
    stack->depth = 0;
    stack->crosses_signal = false;
    stack->is_whole = dwfl_getthread_frames(unwinder->session, tracee->id, add_frame, stack) == 0;
    /* On aarch64 a handler returns into the vDSO, to code that has no unwind data. */
    const struct ct_mapping *vdso =
        ct_host_mapping_at(unwinder->host, ct_host_auxv(unwinder->host, AT_SYSINFO_EHDR));
    for (size_t i = 1; vdso && i < stack->depth; i++)
        stack->crosses_signal |= ct_range_holds(vdso->range, stack->frames[i]) &&
                                 !ct_range_holds(vdso->range, stack->frames[i - 1]);
}
