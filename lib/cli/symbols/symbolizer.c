#include "cli/symbols/symbolizer.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "cli/symbols/scopes.h"

struct description {
    const char *path; /* of the module */
    bool changed;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if no file was found */
    struct ct_units units;
    struct ct_table answers; /* by offset, so that `serve` and `save` do not grow as they run */
};

struct answer {
    size_t count;
    struct ct_frame frames[];
};

char *cxx_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

static const char *keep(struct ct_symbolizer *symbolizer, const char *string, size_t length)
{
    return memcpy(ct_check_alloc(ct_arena_take(&symbolizer->arena, length + 1)), string, length);
}

/* Without a symbol version, and demangled if it is C++. */
static const char *readable(struct ct_symbolizer *symbolizer, const char *symbol)
{
    if (!symbol)
        return NULL;
    const char *name = keep(symbolizer, symbol, strcspn(symbol, "@"));
    char *demangled = strncmp(name, "_Z", 2) == 0 ? cxx_demangle(name, NULL, NULL, NULL) : NULL;
    if (demangled)
        name = keep(symbolizer, demangled, strlen(demangled));
    free(demangled);
    return name;
}

/* Where libdw looks for the part that dwz moved out of a debug file. Only build IDs are tried. */
static const Dwfl_Callbacks *callbacks_for(struct ct_symbolizer *symbolizer)
{
    struct with_path {
        Dwfl_Callbacks callbacks;
        char *path;
    } *made = ct_check_alloc(ct_arena_take(&symbolizer->arena, sizeof *made));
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
    made->path = (char *)keep(symbolizer, list, strlen(list));
    free(list);
    made->callbacks = (Dwfl_Callbacks){ .find_debuginfo = dwfl_build_id_find_debuginfo,
                                        .debuginfo_path = &made->path };
    return &made->callbacks;
}

static void open_description(struct ct_symbolizer *symbolizer, struct description *description,
                             const struct comptrace_module *module, uint64_t unix_ns)
{
    char *path;
    description->path = keep(symbolizer, module->path, strlen(module->path));
    int fd = ct_open_description(&symbolizer->paths, module, unix_ns, &path, &description->changed);
    if (fd < 0)
        return;
    description->session = ct_check_alloc(dwfl_begin(callbacks_for(symbolizer)));
    /* With a bias of 0, a frame's offset is its address. */
    description->module = dwfl_report_elf(description->session, path, path, fd, 0, true);
    dwfl_report_end(description->session, NULL, NULL);
    free(path);
    Dwarf_Addr bias;
    Dwarf *dwarf = description->module ? dwfl_module_getdwarf(description->module, &bias) : NULL;
    if (!description->module)
        close(fd);
    else if (dwarf)
        ct_units_index(&description->units, &symbolizer->arena, dwarf);
}

static struct description *describe(struct ct_symbolizer *symbolizer,
                                    const struct comptrace_module *module, uint64_t unix_ns)
{
    /* Without a build ID, whether the file is the right one depends on the profile's time. */
    uint64_t changed_ns = module->build_id ? 0 : ct_time_of_change(&symbolizer->paths, module);
    char *key = module->build_id ? ct_asprintf("%s %s", module->build_id, module->path)
                                 : ct_asprintf("@%ju %d %s", (uintmax_t)changed_ns,
                                               changed_ns <= unix_ns, module->path);
    struct ct_entry *entry = ct_check_alloc(
        ct_table_intern(&symbolizer->arena, &symbolizer->by_module, key, strlen(key)));
    free(key);
    if (!entry->value) {
        entry->value =
            ct_check_alloc(ct_arena_take(&symbolizer->arena, sizeof(struct description)));
        if (!ct_list_push(&symbolizer->arena, &symbolizer->descriptions, entry->value))
            ct_out_of_memory();
        open_description(symbolizer, entry->value, module, unix_ns);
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

static size_t look_up(struct ct_symbolizer *symbolizer, struct description *description,
                      Dwarf_Addr address, struct ct_frame found[CT_INLINE_LIMIT])
{
    size_t count = ct_scopes_at(&description->units, address, found, CT_INLINE_LIMIT);
    if (!count)
        found[count++] = (struct ct_frame){ 0 };

    /* DWARF has only the bare name of a C++ function that is local to its file. */
    struct ct_frame *outermost = &found[count - 1];
    if (!outermost->function || strncmp(outermost->function, "_Z", 2) != 0) {
        const char *symbol = covering_symbol(description->module, address);
        if (symbol && (!outermost->function || strncmp(symbol, "_Z", 2) == 0))
            outermost->function = symbol;
    }
    for (size_t i = 0; i < count; i++)
        found[i].function = readable(symbolizer, found[i].function);
    return found[0].function || found[0].file ? count : 0;
}

size_t ct_symbolize(struct ct_symbolizer *symbolizer, const struct comptrace_frame *frame,
                    uint64_t unix_ns, struct ct_frame found[CT_INLINE_LIMIT])
{
    struct description *description = describe(symbolizer, frame->module, unix_ns);
    if (!description->module || !frame->offset)
        return 0;
    struct ct_entry *entry =
        ct_intern(&symbolizer->arena, &description->answers, &frame->offset, sizeof frame->offset);
    struct answer *answer = entry->value;
    if (!answer) {
        size_t count = look_up(symbolizer, description, frame->offset - 1, found);
        entry->value = answer =
            ct_alloc(&symbolizer->arena, sizeof *answer + count * sizeof *found);
        answer->count = count;
        memcpy(answer->frames, found, count * sizeof *found);
    }
    memcpy(found, answer->frames, answer->count * sizeof *found);
    return answer->count;
}

void ct_symbolizer_add_notes(const struct ct_symbolizer *symbolizer, comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < symbolizer->descriptions.count; i++) {
        const struct description *description = symbolizer->descriptions.items[i];
        if (description->changed) {
            char *note =
                ct_asprintf("%s is not the build that was profiled, so no names were taken "
                            "from it. Use --debug-dir or --sysroot.",
                            description->path);
            ct_snapshot_add_note(snapshot, note);
            free(note);
        }
    }
}

void ct_symbolizer_free(struct ct_symbolizer *symbolizer)
{
    for (size_t i = 0; i < symbolizer->descriptions.count; i++)
        dwfl_end(((struct description *)symbolizer->descriptions.items[i])->session);
    ct_arena_free(&symbolizer->arena);
}
