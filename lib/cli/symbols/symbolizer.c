#include "cli/symbols/symbolizer.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "cli/symbols/scopes.h"

/* What is known of one module of the profiles. */
struct module_symbols {
    const char *path;
    bool is_other_build;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if no file was found */
    struct ct_units units;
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

/* Without a symbol version, and demangled if it is C++. */
static const char *demangled_name(struct ct_symbolizer *symbolizer, const char *symbol)
{
    if (!symbol)
        return NULL;
    const char *name = copy_prefix(&symbolizer->arena, symbol, strcspn(symbol, "@"));
    char *demangled = strncmp(name, "_Z", 2) == 0 ? cxx_demangle(name, NULL, NULL, NULL) : NULL;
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
    char *list =
        ct_asprintf("%s/usr/lib/debug:/usr/lib/debug", paths->sysroot ? paths->sysroot : "");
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

static void open_symbols(struct ct_symbolizer *symbolizer, struct module_symbols *symbols,
                         const struct comptrace_module *module, uint64_t unix_ns)
{
    char *path;
    symbols->path = ct_copy_string(&symbolizer->arena, module->path);
    int fd =
        ct_open_symbol_file(&symbolizer->paths, module, unix_ns, &path, &symbols->is_other_build);
    if (fd < 0)
        return;
    symbols->session = ct_check_alloc(dwfl_begin(callbacks_for(symbolizer)));
    /* With a bias of 0, a frame's offset is its address. */
    symbols->module = dwfl_report_elf(symbols->session, path, path, fd, 0, true);
    dwfl_report_end(symbols->session, NULL, NULL);
    free(path);
    Dwarf_Addr bias;
    Dwarf *dwarf = symbols->module ? dwfl_module_getdwarf(symbols->module, &bias) : NULL;
    if (!symbols->module)
        close(fd);
    else if (dwarf)
        ct_units_index(&symbols->units, &symbolizer->arena, dwarf);
}

static struct module_symbols *symbols_of(struct ct_symbolizer *symbolizer,
                                         const struct comptrace_module *module, uint64_t unix_ns)
{
    /* Without a build ID, whether the file is the right one depends on the profile's time. */
    uint64_t changed_ns = module->build_id ? 0 : ct_binary_change_time(&symbolizer->paths, module);
    char *key = module->build_id ? ct_asprintf("%s %s", module->build_id, module->path)
                                 : ct_asprintf("@%ju %d %s", (uintmax_t)changed_ns,
                                               changed_ns <= unix_ns, module->path);
    struct ct_entry *entry =
        ct_intern(&symbolizer->arena, &symbolizer->by_module, key, strlen(key));
    free(key);
    if (!entry->value) {
        entry->value = ct_alloc(&symbolizer->arena, sizeof(struct module_symbols));
        ct_append(&symbolizer->arena, &symbolizer->modules, entry->value);
        open_symbols(symbolizer, entry->value, module, unix_ns);
    }
    return entry->value;
}

/* libdw offers the nearest symbol, which in a stripped file is some other function. */
static const char *covering_symbol(Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}

static size_t look_up(struct ct_symbolizer *symbolizer, struct module_symbols *symbols,
                      Dwarf_Addr address, struct ct_frame found[CT_INLINE_LIMIT])
{
    size_t count = ct_scopes_at(&symbols->units, address, found, CT_INLINE_LIMIT);
    if (!count)
        found[count++] = (struct ct_frame){ 0 };

    /* DWARF has only the bare name of a C++ function that is local to its file. */
    struct ct_frame *outermost = &found[count - 1];
    if (!outermost->function || strncmp(outermost->function, "_Z", 2) != 0) {
        const char *symbol = covering_symbol(symbols->module, address);
        if (symbol && (!outermost->function || strncmp(symbol, "_Z", 2) == 0))
            outermost->function = symbol;
    }
    for (size_t i = 0; i < count; i++)
        found[i].function = demangled_name(symbolizer, found[i].function);
    return found[0].function || found[0].file ? count : 0;
}

static const struct cached_lookup *look_up_cached(struct ct_symbolizer *symbolizer,
                                                  struct module_symbols *symbols, uint64_t offset)
{
    struct ct_entry *entry = ct_intern(&symbolizer->arena, &symbols->cache, &offset, sizeof offset);
    if (!entry->value) {
        struct ct_frame found[CT_INLINE_LIMIT];
        /* The offset is a return address, which may belong to the line after the call. */
        size_t count = look_up(symbolizer, symbols, offset - 1, found);
        struct cached_lookup *lookup =
            ct_alloc(&symbolizer->arena, sizeof *lookup + count * sizeof *found);
        lookup->count = count;
        memcpy(lookup->frames, found, count * sizeof *found);
        entry->value = lookup;
    }
    return entry->value;
}

size_t ct_symbolize(struct ct_symbolizer *symbolizer, const struct ct_frame *frame,
                    uint64_t unix_ns, struct ct_frame found[CT_INLINE_LIMIT])
{
    if (!frame->public.module || frame->file || frame->inlined)
        return 0;
    struct module_symbols *symbols = symbols_of(symbolizer, frame->public.module, unix_ns);
    if (!symbols->module || !frame->public.offset)
        return 0;
    const struct cached_lookup *lookup = look_up_cached(symbolizer, symbols, frame->public.offset);
    /* A name that the frame has already gives way only to one with a file and a line. */
    if (!lookup->count || (frame->function && !lookup->frames[0].file))
        return 0;
    for (size_t i = 0; i < lookup->count; i++) {
        found[i] = lookup->frames[i];
        found[i].public = frame->public;
    }
    return lookup->count;
}

void ct_symbolizer_add_notes(const struct ct_symbolizer *symbolizer, comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < symbolizer->modules.count; i++) {
        const struct module_symbols *symbols = symbolizer->modules.items[i];
        if (symbols->is_other_build) {
            char *note =
                ct_asprintf("%s is not the build that was profiled, so no names were taken "
                            "from it. Use --debug-dir or --sysroot.",
                            symbols->path);
            ct_snapshot_add_note(snapshot, note);
            free(note);
        }
    }
}

void ct_symbolizer_free(struct ct_symbolizer *symbolizer)
{
    for (size_t i = 0; i < symbolizer->modules.count; i++)
        dwfl_end(((struct module_symbols *)symbolizer->modules.items[i])->session);
    ct_arena_free(&symbolizer->arena);
}
