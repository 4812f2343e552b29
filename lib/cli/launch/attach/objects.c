#include "cli/launch/attach/objects.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/os.h"
#include "cli/launch/attach/proc.h"
#include "config/attach_request.h"
#include "loader/object.h"
#include "loader/patching/elf_file.h"

enum { DYNAMIC_LIMIT = 256, CHAIN_LIMIT = 1024, OBJECT_LIMIT = 4096, NOTES_LIMIT = 2048 };
enum { START_UP_LOOKS = 200, START_UP_LOOK_US = 5000 };

static struct ct_host_object object_from_header(const struct ct_host *host, uintptr_t start)
{
    struct ct_host_object object = { 0 }, none = { 0 };
    Elf64_Ehdr header;
    if (!ct_host_read(host, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return none;
    object.segment_count = CT_MIN(header.e_phnum, CT_SEGMENT_LIMIT);
    if (!ct_host_read(host, start + header.e_phoff, object.segments,
                      object.segment_count * sizeof(Elf64_Phdr)))
        return none;
    for (const Elf64_Phdr *segment = object.segments;
         segment < object.segments + object.segment_count; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!object.range.size)
            object.bias = start - (segment->p_vaddr - segment->p_offset);
        object.range =
            (struct ct_range){ start, object.bias + segment->p_vaddr + segment->p_memsz - start };
    }
    return object;
}

struct ct_host_object ct_host_object_at(const struct ct_host *host, uintptr_t address)
{
    const struct ct_mapping *part = ct_host_mapping_at(host, address);
    /* A small file's first page may be mapped again, for its data. */
    struct ct_host_object found = { 0 };
    for (size_t i = 0; part && i < host->mappings.count && !found.range.size; i++) {
        const struct ct_mapping *first = host->mappings.items[i];
        if (first->offset || first->inode != part->inode || first->device != part->device ||
            (!part->inode && first != part))
            continue;
        struct ct_host_object object = object_from_header(host, first->range.start);
        if (ct_range_holds(object.range, address))
            found = object;
    }
    return found;
}

static const Elf64_Phdr *segment_of(const struct ct_host_object *object, uint32_t type)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return &object->segments[i];
    return NULL;
}

struct tables {
    uintptr_t gnu_hash, hash, symbols, strings;
};

static struct tables tables_of(const struct ct_host *host, const struct ct_host_object *object)
{
    const Elf64_Phdr *dynamic = segment_of(object, PT_DYNAMIC);
    Elf64_Dyn entries[DYNAMIC_LIMIT];
    size_t count = dynamic ? CT_MIN(dynamic->p_filesz / sizeof *entries, DYNAMIC_LIMIT) : 0;
    struct tables tables = { 0 };
    if (!count ||
        !ct_host_read(host, object->bias + dynamic->p_vaddr, entries, count * sizeof *entries))
        return tables;
    for (const Elf64_Dyn *entry = entries; entry < entries + count && entry->d_tag; entry++) {
        uintptr_t address = entry->d_un.d_ptr; /* glibc relocates these, where it may write */
        address += ct_range_holds(object->range, address) ? 0 : object->bias;
        tables.gnu_hash = entry->d_tag == DT_GNU_HASH ? address : tables.gnu_hash;
        tables.hash = entry->d_tag == DT_HASH ? address : tables.hash;
        tables.symbols = entry->d_tag == DT_SYMTAB ? address : tables.symbols;
        tables.strings = entry->d_tag == DT_STRTAB ? address : tables.strings;
    }
    return tables;
}

static uint32_t table_entry(const struct ct_host *host, uintptr_t table, uint64_t index)
{
    uint32_t entry;
    return ct_host_read(host, table + index * sizeof entry, &entry, sizeof entry) ? entry : 0;
}

static bool defines(const struct ct_host *host, const struct tables *tables, uint32_t index,
                    const char *name, Elf64_Sym *symbol)
{
    char found[64];
    if (!ct_host_read(host, tables->symbols + index * sizeof *symbol, symbol, sizeof *symbol) ||
        symbol->st_shndx == SHN_UNDEF)
        return false;
    ct_host_string(host, tables->strings + symbol->st_name, found, sizeof found);
    return strcmp(found, name) == 0;
}

static bool search_gnu_hash(const struct ct_host *host, const struct tables *tables,
                            const char *name, Elf64_Sym *symbol)
{
    struct {
        uint32_t buckets, first_hashed, filter_words, filter_shift;
    } header;
    if (!ct_host_read(host, tables->gnu_hash, &header, sizeof header) || !header.buckets)
        return false;
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (uint8_t)*c;
    uintptr_t buckets = tables->gnu_hash + sizeof header + header.filter_words * sizeof(uint64_t);
    uint32_t index = table_entry(host, buckets, hash % header.buckets);
    for (int step = 0; index && step < CHAIN_LIMIT; step++, index++) {
        uint32_t link = table_entry(host, buckets, header.buckets + index - header.first_hashed);
        if ((link | 1) == (hash | 1) && defines(host, tables, index, name, symbol))
            return true;
        if (link & 1)
            break;
    }
    return false;
}

static bool search_hash(const struct ct_host *host, const struct tables *tables, const char *name,
                        Elf64_Sym *symbol)
{
    uint32_t hash = 0, buckets = table_entry(host, tables->hash, 0);
    for (const char *c = name; *c; c++) {
        hash = (hash << 4) + (uint8_t)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = buckets ? table_entry(host, tables->hash, 2 + hash % buckets) : 0;
    for (int step = 0; index && step < CHAIN_LIMIT; step++) {
        if (defines(host, tables, index, name, symbol))
            return true;
        index = table_entry(host, tables->hash, UINT64_C(2) + buckets + index);
    }
    return false;
}

uintptr_t ct_host_symbol(const struct ct_host *host, const struct ct_host_object *object,
                         const char *name)
{
    struct tables tables = tables_of(host, object);
    Elf64_Sym symbol;
    if (!(tables.gnu_hash ? search_gnu_hash : search_hash)(host, &tables, name, &symbol))
        return 0;
    return symbol.st_value + (ELF64_ST_TYPE(symbol.st_info) == STT_TLS ? 1 : object->bias);
}

/* ---- The runtime ---- */

static bool is_for_this_machine(const struct ct_host *host)
{
    Elf64_Ehdr header;
    int fd = open(ct_proc_path(host->task, "exe").text, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, &header, sizeof header) == sizeof header;
    if (fd >= 0)
        close(fd);
    return !is_read ||
           (header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == CT_THIS_MACHINE);
}

/* Other namespaces have a libc too, so the loader's own list is followed, as far as ours. */
static bool follow_link_maps(const struct ct_host *host, struct ct_runtime *runtime)
{
    struct r_debug debug;
    struct link_map map;
    runtime->libpthread = runtime->allocator = (struct ct_host_object){ 0 };
    if (!ct_host_read(host, ct_host_symbol(host, &runtime->loader, "_r_debug"), &debug,
                      sizeof debug))
        return false;
    map.l_next = debug.r_map;
    for (int i = 0; i < OBJECT_LIMIT && ct_host_read(host, (uintptr_t)map.l_next, &map, sizeof map);
         i++) {
        struct ct_host_object object = ct_host_object_at(host, (uintptr_t)map.l_ld);
        if (i == 0)
            runtime->program = object;
        if (ct_host_symbol(host, &object, "gnu_get_libc_version")) {
            runtime->libc = object;
            return true;
        }
        if (!runtime->allocator.range.size && ct_host_symbol(host, &object, "malloc"))
            runtime->allocator = object;
    }
    return false;
}

static void find_libpthread(const struct ct_host *host, struct ct_runtime *runtime)
{
    if (ct_host_symbol(host, &runtime->libc, "pthread_create"))
        return;
    for (size_t i = 0; i < host->mappings.count && !runtime->libpthread.range.size; i++) {
        const struct ct_mapping *mapping = host->mappings.items[i];
        if (mapping->is_executable && strstr(mapping->path, "/libpthread"))
            runtime->libpthread = ct_host_object_at(host, mapping->range.start);
    }
}

#define SCAN_INSTEAD "`comptrace scan` shows its CPU time in codecs"

bool ct_find_runtime(struct ct_host *host, struct ct_runtime *runtime)
{
    if (!is_for_this_machine(host))
        return ct_host_fail(host, "it is a program for another architecture");
    /* With no loader beside it, the program may be the loader itself. */
    uintptr_t loader = ct_host_auxv(host, AT_BASE);
    *runtime = (struct ct_runtime){
        .loader = ct_host_object_at(host, loader ? loader : ct_host_auxv(host, AT_PHDR)),
        .vdso = ct_host_object_at(host, ct_host_auxv(host, AT_SYSINFO_EHDR))
    };
    if (ct_host_symbol(host, &runtime->loader, "_dl_debug_addr"))
        return ct_host_fail(host, "it uses musl, and the library needs glibc. " SCAN_INSTEAD);
    if (!ct_host_symbol(host, &runtime->loader, "_rtld_global"))
        return ct_host_fail(host, loader ? "it does not use glibc. " SCAN_INSTEAD
                                         : "it is statically linked, and cannot load a library. "
                                           "Link it with libcomptrace.a; " SCAN_INSTEAD);
    for (int looks = 0; !follow_link_maps(host, runtime); looks++) {
        if (looks == START_UP_LOOKS || !ct_host_is_same(host))
            return ct_host_fail(host, "it has not loaded libc. " SCAN_INSTEAD);
        usleep(START_UP_LOOK_US);
        ct_host_read_maps(host);
    }
    if (!ct_host_symbol(host, &runtime->libc, "fcntl64"))
        return ct_host_fail(host, "its glibc is older than 2.28. " SCAN_INSTEAD);
    find_libpthread(host, runtime);
    return true;
}

/* ---- Copies of the library ---- */

static struct ct_library_copy copy_in(const struct ct_host *host,
                                      const struct ct_host_object *object)
{
    struct ct_library_copy copy = { 0 };
    for (const Elf64_Phdr *segment = object->segments;
         segment < object->segments + object->segment_count; segment++) {
        _Alignas(8) uint8_t notes[NOTES_LIMIT];
        uintptr_t address = object->bias + segment->p_vaddr;
        size_t size = CT_MIN(segment->p_filesz, sizeof notes);
        const uint8_t *contents;
        int32_t distance;
        if (segment->p_type != PT_NOTE || !ct_host_read(host, address, notes, size))
            continue;
        if (ct_search_notes((uintptr_t)notes, size, segment->p_align, CT_NOTE_OWNER, 1, &contents))
            copy.range = object->range;
        if (ct_search_notes((uintptr_t)notes, size, segment->p_align, CT_NOTE_OWNER,
                            CT_PROCESS_NOTE, &contents) == sizeof distance) {
            memcpy(&distance, contents, sizeof distance);
            copy =
                (struct ct_library_copy){ object->range, address + (uintptr_t)(contents - notes) +
                                                             (uintptr_t)(intptr_t)distance };
        }
    }
    return copy;
}

struct ct_library_copy ct_library_copy_at(const struct ct_host *host, uintptr_t start)
{
    struct ct_host_object object = object_from_header(host, start);
    return copy_in(host, &object);
}

struct ct_library_copy ct_find_library_copy(const struct ct_host *host)
{
    struct ct_library_copy older = { 0 };
    for (size_t i = 0; i < host->mappings.count; i++) {
        const struct ct_mapping *mapping = host->mappings.items[i];
        if (!mapping->is_executable || mapping->is_shared || !mapping->inode)
            continue;
        struct ct_host_object object = ct_host_object_at(host, mapping->range.start);
        struct ct_library_copy copy = copy_in(host, &object);
        struct ct_process_head head;
        if (copy.range.size && !copy.process)
            older = copy;
        /* A second copy has neither, and nor has one that is only half loaded. */
        else if (copy.process && ct_host_read(host, copy.process, &head, sizeof head) &&
                 (head.profile || head.attach))
            return copy;
    }
    return older;
}
