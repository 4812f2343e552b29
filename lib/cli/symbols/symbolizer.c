#include "cli/symbols/symbolizer.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "cli/symbols/distribution.h"
#include "cli/symbols/go_table.h"
#include "cli/symbols/perf_map.h"
#include "cli/symbols/ranges.h"
#include "cli/symbols/scopes.h"

/* Zeroed while it is closed. */
struct open_module {
    Dwfl *session;
    Dwfl_Module *module;
    Dwarf *fetched_shared_part;
    int fetched_fd;
    struct ct_arena arena;
    struct ct_units units;
    struct ct_go_table go;
    bool has_symbol_index, has_read_dwarf;
    bool has_asked_servers;
    struct ct_list symbols; /* struct symbol_range */
};

struct symbol_range {
    struct ct_code_range code;
    const char *name;
};

/* What is known of one module of the profiles. */
struct ct_module_symbols {
    enum ct_binary_state binary;
    bool is_missing;
    const char *package; /* NULL until it is asked for, and empty if there is none */
    const char *held_path, *held_root;
    struct ct_perf_map perf_map;
    struct open_module file;
    /* struct cached_lookup by offset. Without it, `serve` and `save` would grow as they run. */
    struct ct_table cache;
};

struct cached_lookup {
    size_t count;
    struct ct_frame frames[];
};

/* From libstdc++, whose header is not C. */
char *cxx_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/* The arena is zeroed, so the copy ends in a NUL. */
static const char *copy_prefix(struct ct_arena *arena, const char *string, size_t length)
{
    return memcpy(ct_alloc(arena, length + 1), string, length);
}

/* Without a symbol version, and demangled if it is C++ or Rust. */
static const char *demangled_name(struct ct_symbolizer *symbolizer, const char *symbol)
{
    if (!symbol)
        return NULL;
    const char *name = copy_prefix(&symbolizer->arena, symbol, strcspn(symbol, "@"));
    /* Rust's older names would pass for C++, with a hash that changes in each build. */
    char *demangled = rust_demangle(name, 0);
    if (!demangled && strncmp(name, "_Z", 2) == 0)
        demangled = cxx_demangle(name, NULL, NULL, NULL);
    if (demangled)
        name = ct_copy_string(&symbolizer->arena, demangled);
    free(demangled);
    return name;
}

/* Where libdw looks for the part that dwz moved out of a debug file. Only build IDs are tried. */
static const Dwfl_Callbacks *callbacks_for(struct ct_symbolizer *symbolizer)
{
    struct with_path {
        Dwfl_Callbacks callbacks;
        char *path;
    } *held = ct_alloc(&symbolizer->arena, sizeof *held);
    const struct ct_search_paths *paths = &symbolizer->paths;
    char *list = ct_asprintf("%s/usr/lib/debug:/usr/lib/debug", ct_sysroot(paths));
    for (size_t i = 0; i < paths->debug_directory_count; i++) {
        char *absolute = realpath(paths->debug_directories[i], NULL);
        char *longer = ct_asprintf("%s:%s", list, absolute ? absolute : "");
        free(absolute);
        free(list);
        list = longer;
    }
    held->path = (char *)ct_copy_string(&symbolizer->arena, list);
    free(list);
    held->callbacks = (Dwfl_Callbacks){ .find_debuginfo = dwfl_build_id_find_debuginfo,
                                        .debuginfo_path = &held->path };
    return &held->callbacks;
}

static void close_module(struct open_module *file)
{
    dwfl_end(file->session);
    if (file->fetched_shared_part) {
        dwarf_end(file->fetched_shared_part);
        close(file->fetched_fd);
    }
    ct_arena_free(&file->arena);
    *file = (struct open_module){ 0 };
}

/* Distributions move what a package's debug files share, such as names, into another file. */
static void fetch_shared_part(struct ct_symbolizer *symbolizer, struct open_module *file,
                              Dwarf *dwarf)
{
    const char *name;
    const void *id, *fetched_id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
    if (size <= 0 || dwarf_getalt(dwarf))
        return;
    char hex[2 * CT_BUILD_ID_LIMIT + 1];
    struct ct_text text = ct_text_over(hex, sizeof hex);
    for (ssize_t i = 0; i < size; i++)
        ct_text_add_hex(&text, ((const uint8_t *)id)[i], 2);
    char *path = ct_debuginfod_fetch(&symbolizer->debuginfod, hex, ct_base_name(name));
    int fd = path ? ct_open_regular_file(path, 0) : -1;
    free(path);
    Dwarf *part = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
    if (!part) {
        close(fd);
        return;
    }
    file->fetched_shared_part = part;
    file->fetched_fd = fd;
    if (dwelf_elf_gnu_build_id(dwarf_getelf(part), &fetched_id) == size &&
        memcmp(fetched_id, id, (size_t)size) == 0)
        dwarf_setalt(dwarf, part);
}

static void open_module(struct ct_symbolizer *symbolizer, struct ct_module_symbols *symbols,
                        const struct comptrace_module *module, uint64_t unix_ns, bool asks_servers)
{
    struct open_module *file = &symbols->file;
    struct ct_search_paths paths = symbolizer->paths;
    paths.sysroot = paths.sysroot ? paths.sysroot : symbols->held_root;
    struct ct_symbol_file found = ct_open_symbol_file(
        &paths, asks_servers ? &symbolizer->debuginfod : NULL, module, unix_ns, symbols->held_path);
    symbols->binary = found.binary;
    if (found.fd < 0)
        return;
    if (!symbolizer->callbacks)
        symbolizer->callbacks = callbacks_for(symbolizer);
    file->session = ct_check_alloc(dwfl_begin(symbolizer->callbacks));
    /* With a bias of 0, a frame's offset is its address. */
    file->module = dwfl_report_elf(file->session, found.path, found.path, found.fd, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    free(found.path);
    if (!file->module) {
        close(found.fd);
        close_module(file);
        return;
    }
    Dwarf_Addr bias;
    struct ct_elf_file bytes = ct_elf_file_of(dwfl_module_getelf(file->module, &bias));
    file->go = ct_read_go_table(&bytes);
    file->has_asked_servers = asks_servers || file->go.layout || !ct_debuginfod_is_wanted();
}

static void read_dwarf(struct ct_symbolizer *symbolizer, struct open_module *file)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);
    file->has_read_dwarf = true;
    if (dwarf) {
        fetch_shared_part(symbolizer, file, dwarf);
        ct_units_index(&file->units, &file->arena, dwarf);
    }
}

/* Opens it if need be, in place of the one that was used longest ago. False if it has no file. */
static bool use_module(struct ct_symbolizer *symbolizer, struct ct_module_symbols *symbols,
                       const struct comptrace_module *module, uint64_t unix_ns, bool asks_servers)
{
    if (symbols->file.module && asks_servers && !symbols->file.has_asked_servers)
        close_module(&symbols->file);
    if (!symbols->file.module && !symbols->is_missing)
        open_module(symbolizer, symbols, module, unix_ns, asks_servers);
    symbols->is_missing = !symbols->file.module;
    if (symbols->is_missing)
        return false;
    struct ct_module_symbols *moved = symbols;
    for (size_t i = 0; i < CT_OPEN_MODULE_LIMIT && moved && (i == 0 || moved != symbols); i++) {
        struct ct_module_symbols *older = symbolizer->open[i];
        symbolizer->open[i] = moved;
        moved = older;
    }
    if (moved && moved != symbols)
        close_module(&moved->file);
    return true;
}

static char *key_of_held(const struct comptrace_module *module)
{
    return ct_asprintf("%s %ju %s", module->build_id ? module->build_id : "",
                       (uintmax_t)ct_module_stamp(module).unix_ms, module->path);
}

static struct ct_module_symbols *held_symbols_of(const struct ct_symbolizer *symbolizer,
                                                 const struct comptrace_module *module)
{
    char *key = symbolizer->held_modules.count ? key_of_held(module) : NULL;
    struct ct_entry *entry =
        key ? ct_table_find(&symbolizer->held_modules, key, strlen(key)) : NULL;
    free(key);
    return entry ? entry->value : NULL;
}

void ct_symbolizer_hold(struct ct_symbolizer *symbolizer, const struct comptrace_module *module,
                        int fd, const char *root)
{
    char *key = key_of_held(module), *path = ct_asprintf("/proc/self/fd/%d", fd);
    struct ct_entry *entry =
        ct_intern(&symbolizer->arena, &symbolizer->held_modules, key, strlen(key));
    if (!entry->value)
        entry->value = ct_alloc(&symbolizer->arena, sizeof(struct ct_module_symbols));
    struct ct_module_symbols *symbols = entry->value;
    symbols->held_path = fd < 0 ? NULL : ct_copy_string(&symbolizer->arena, path);
    symbols->held_root = root ? ct_copy_string(&symbolizer->arena, root) : NULL;
    symbols->is_missing = false;
    if (fd < 0)
        close_module(&symbols->file);
    free(path);
    free(key);
}

static struct ct_module_symbols *symbols_of(struct ct_symbolizer *symbolizer,
                                            const struct comptrace_module *module, uint64_t unix_ns)
{
    struct ct_module_symbols *held = held_symbols_of(symbolizer, module);
    if (held)
        return held;
    /* Without a build ID, whether the file is the right one depends on the profile's time. */
    uint64_t changed_ns = module->build_id || ct_is_perf_map(module)
                              ? 0
                              : ct_binary_change_time(&symbolizer->paths, module);
    struct ct_file_stamp stamp = ct_module_stamp(module);
    char *key = module->build_id ? ct_asprintf("%s %s", module->build_id, module->path)
                                 : ct_asprintf("@%ju %ju %ju %d %s", (uintmax_t)stamp.unix_ms,
                                               (uintmax_t)stamp.owner, (uintmax_t)changed_ns,
                                               changed_ns <= unix_ns, module->path);
    struct ct_entry *entry =
        ct_intern(&symbolizer->arena, &symbolizer->by_module, key, strlen(key));
    free(key);
    if (!entry->value)
        entry->value = ct_alloc(&symbolizer->arena, sizeof(struct ct_module_symbols));
    return entry->value;
}

static void index_symbols(struct open_module *file)
{
    for (int i = 0, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Word section;
        struct symbol_range range = { 0 };
        range.name = dwfl_module_getsym_info(file->module, i, &symbol, &range.code.start, &section,
                                             NULL, NULL);
        if (!range.name || !*range.name || section == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;
        range.code.end = range.code.start + symbol.st_size;
        range.code.rank = (GELF_ST_BIND(symbol.st_info) == STB_GLOBAL ? 2U : 0U) +
                          (GELF_ST_BIND(symbol.st_info) == STB_WEAK);
        ct_ranges_add(&file->arena, &file->symbols, &range, sizeof range);
    }
    ct_ranges_sort(&file->arena, &file->symbols);
    file->has_symbol_index = true;
}

/* libdw would go through all symbols each time, and offer the nearest even if it is another's. */
static const char *covering_symbol(struct open_module *file, Dwarf_Addr address)
{
    if (!file->has_symbol_index)
        index_symbols(file);
    const struct symbol_range *range = ct_ranges_find(&file->symbols, address);
    return range ? range->name : NULL;
}

const char *ct_symbol_at(struct ct_symbolizer *symbolizer, const struct comptrace_module *module,
                         uint64_t offset, bool *is_rust)
{
    struct ct_module_symbols *symbols = held_symbols_of(symbolizer, module);
    const char *symbol = symbols && use_module(symbolizer, symbols, module, 0, false)
                             ? covering_symbol(&symbols->file, offset - 1)
                             : NULL;
    char *in_rust = symbol ? rust_demangle(symbol, 0) : NULL;
    *is_rust = in_rust;
    free(in_rust);
    return demangled_name(symbolizer, symbol);
}

static bool is_mangled(const char *name)
{
    return ct_starts_with(name, "_Z") || ct_starts_with(name, "_R");
}

/* The module may be closed while the frame is still in use. */
static const char *lasting_path(struct ct_symbolizer *symbolizer, const char *path)
{
    return path ? ct_intern(&symbolizer->arena, &symbolizer->source_files, path, strlen(path))->key
                : NULL;
}

static size_t look_up(struct ct_symbolizer *symbolizer, struct ct_module_symbols *symbols,
                      Dwarf_Addr address, struct ct_frame found[CT_INLINE_LIMIT])
{
    size_t count = ct_go_functions_at(&symbols->file.go, address, found, CT_INLINE_LIMIT);
    if (!count && !symbols->file.has_read_dwarf)
        read_dwarf(symbolizer, &symbols->file);
    if (!count)
        count = ct_scopes_at(&symbols->file.units, address, found, CT_INLINE_LIMIT);
    if (!count)
        found[count++] = (struct ct_frame){ 0 };

    /* DWARF has only the bare name of a C++ function that is local to its file. */
    struct ct_frame *outermost = &found[count - 1];
    if (!outermost->public.function || !is_mangled(outermost->public.function)) {
        const char *symbol = covering_symbol(&symbols->file, address);
        if (symbol && (!outermost->public.function || is_mangled(symbol)))
            outermost->public.function = symbol;
    }
    for (size_t i = 0; i < count; i++) {
        found[i].public.function = demangled_name(symbolizer, found[i].public.function);
        found[i].public.file = lasting_path(symbolizer, found[i].public.file);
    }
    return found[0].public.function || found[0].public.file ? count : 0;
}

static const struct cached_lookup *look_up_cached(struct ct_symbolizer *symbolizer,
                                                  struct ct_module_symbols *symbols,
                                                  const struct comptrace_frame *frame,
                                                  uint64_t unix_ns)
{
    uint64_t offset = frame->offset;
    struct ct_entry *entry = ct_intern(&symbolizer->arena, &symbols->cache, &offset, sizeof offset);
    if (!entry->value) {
        struct ct_frame found[CT_INLINE_LIMIT];
        /* The offset is a return address, which may belong to the line after the call. */
        size_t count = use_module(symbolizer, symbols, frame->module, unix_ns, true) && offset
                           ? look_up(symbolizer, symbols, offset - 1, found)
                           : 0;
        struct cached_lookup *lookup =
            ct_alloc(&symbolizer->arena, sizeof *lookup + count * sizeof *found);
        lookup->count = count;
        memcpy(lookup->frames, found, count * sizeof *found);
        entry->value = lookup;
    }
    return entry->value;
}

/* Only a build ID tells later that a file which would add lines to a name is the right one. */
static bool may_learn_more(const struct ct_frame *frame)
{
    return frame->public.module && !frame->public.file && !frame->inlined &&
           (!frame->public.function || frame->public.module->build_id);
}

/* A list of frames for each module that has some to look up, in the order of the sites. */
static struct ct_list frames_by_module(struct ct_arena *arena, const comptrace_snapshot *profile)
{
    struct ct_list lists = { 0 };
    struct ct_list *of_module = ct_alloc(arena, profile->modules.count * sizeof *of_module);
    bool *is_listed = ct_alloc(arena, profile->frames.count);
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct comptrace_site *site = profile->sites.items[i];
        for (size_t depth = 0; depth < site->depth; depth++) {
            const struct ct_frame *frame = ct_frame_of(site->stack[depth]);
            if (is_listed[frame->index] || !may_learn_more(frame))
                continue;
            struct ct_list *frames = &of_module[ct_module_index(frame->public.module)];
            if (!frames->count)
                ct_append(arena, &lists, frames);
            ct_append(arena, frames, frame);
            is_listed[frame->index] = true;
        }
    }
    return lists;
}

bool ct_symbolizer_prepare(struct ct_symbolizer *symbolizer, const comptrace_snapshot *profile)
{
    struct ct_arena arena = { 0 };
    uint64_t unix_ns = profile->start_unix_ns + profile->duration_ns;
    struct ct_list lists = frames_by_module(&arena, profile);
    bool has_maps = true;
    for (size_t i = 0; i < lists.count; i++) {
        const struct ct_list *frames = lists.items[i];
        const struct comptrace_module *module =
            ((const struct comptrace_frame *)frames->items[0])->module;
        struct ct_module_symbols *symbols = symbols_of(symbolizer, module, unix_ns);
        if (ct_is_perf_map(module))
            has_maps &= ct_perf_map_read(&symbols->perf_map, &symbolizer->arena, &symbolizer->paths,
                                         frames, unix_ns);
        else
            for (size_t k = 0; k < frames->count; k++)
                look_up_cached(symbolizer, symbols, frames->items[k], unix_ns);
    }
    ct_arena_free(&arena);
    return has_maps;
}

size_t ct_symbolize(struct ct_symbolizer *symbolizer, const struct ct_frame *frame,
                    uint64_t unix_ns, struct ct_frame found[CT_INLINE_LIMIT])
{
    if (!may_learn_more(frame))
        return 0;
    struct ct_module_symbols *symbols = symbols_of(symbolizer, frame->public.module, unix_ns);
    if (ct_is_perf_map(frame->public.module)) {
        found[0] = ct_perf_map_frame(&symbols->perf_map, frame->public.offset);
        return 1;
    }
    const struct cached_lookup *lookup =
        look_up_cached(symbolizer, symbols, &frame->public, unix_ns);
    /* A name that the frame has already gives way only to one with a file and a line. */
    if (!lookup->count || (frame->public.function && !lookup->frames[0].public.file))
        return 0;
    for (size_t i = 0; i < lookup->count; i++) {
        found[i] = lookup->frames[i];
        found[i].public.module = frame->public.module;
        found[i].public.offset = frame->public.offset;
    }
    return lookup->count;
}

bool ct_module_is_replaced(struct ct_symbolizer *symbolizer, const struct comptrace_module *module,
                           uint64_t unix_ns)
{
    const struct ct_module_symbols *symbols = symbols_of(symbolizer, module, unix_ns);
    return symbols->binary == CT_BINARY_REPLACED && symbols->is_missing;
}

const char *ct_module_package(struct ct_symbolizer *symbolizer,
                              const struct comptrace_module *module, uint64_t unix_ns)
{
    struct ct_module_symbols *symbols = symbols_of(symbolizer, module, unix_ns);
    if (!symbols->package && symbols->binary == CT_BINARY_SAME) {
        char *package = ct_package_of(ct_sysroot(&symbolizer->paths), module->path);
        symbols->package = ct_copy_string(&symbolizer->arena, package ? package : "");
        free(package);
    }
    return symbols->package && *symbols->package ? symbols->package : NULL;
}

void ct_symbolizer_close_files(struct ct_symbolizer *symbolizer)
{
    for (size_t i = 0; i < CT_OPEN_MODULE_LIMIT && symbolizer->open[i]; i++) {
        close_module(&symbolizer->open[i]->file);
        symbolizer->open[i] = NULL;
    }
}

void ct_symbolizer_free(struct ct_symbolizer *symbolizer)
{
    ct_symbolizer_close_files(symbolizer);
    ct_debuginfod_end(&symbolizer->debuginfod);
    ct_arena_free(&symbolizer->arena);
}
