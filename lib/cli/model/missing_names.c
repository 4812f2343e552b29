#include "cli/model/missing_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "cli/symbols/distribution.h"
#include "cli/symbols/v8.h"
#include "snapshot/frame_role.h"

enum { LISTED_MODULES = 3, NOTE_SIZE = 2048 };

#define MISSING "Names are missing in "
#define REPLACED " is not the build that was profiled, so no names were taken from it."

struct nameless_module {
    const struct comptrace_module *module;
    double cpu_ns;
    const struct comptrace_site *last_site;
};

/* Where the user has their own line, they need none of the runtime's. */
static bool has_language(const struct comptrace_site *site)
{
    for (size_t depth = 0; depth < site->depth; depth++)
        if (site->stack[depth]->language)
            return true;
    return false;
}

static bool is_costlier(const void *first, const void *second)
{
    const struct nameless_module *a = first, *b = second;
    return a->cpu_ns != b->cpu_ns ? a->cpu_ns > b->cpu_ns
                                  : strcmp(a->module->path, b->module->path) < 0;
}

/* The user's modules with frames that lack names, one for each path. */
static struct ct_list weigh_modules(struct ct_arena *arena, const comptrace_snapshot *profile)
{
    struct ct_list modules = { 0 };
    struct ct_table by_path = { 0 };
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct comptrace_site *site = profile->sites.items[i];
        if (has_language(site))
            continue;
        for (size_t depth = 0; depth < site->depth; depth++) {
            const struct comptrace_frame *frame = site->stack[depth];
            if (!frame->module || frame->function || ct_frame_role(frame) != CT_ROLE_USER)
                continue;
            const char *path = frame->module->path;
            struct ct_entry *entry = ct_intern(arena, &by_path, path, strlen(path));
            if (!entry->value)
                ct_append(arena, &modules,
                          entry->value = ct_alloc(arena, sizeof(struct nameless_module)));
            struct nameless_module *nameless = entry->value;
            nameless->module = frame->module;
            nameless->cpu_ns += nameless->last_site == site ? 0 : site->cpu_ns.value;
            nameless->last_site = site;
        }
    }
    return modules;
}

/* struct comptrace_module, the costliest first: those that were replaced, or all the others. */
static struct ct_list nameless_modules(struct ct_arena *arena, const comptrace_snapshot *profile,
                                       struct ct_symbolizer *symbolizer, bool replaced)
{
    uint64_t unix_ns = profile->start_unix_ns + profile->duration_ns;
    struct ct_list weighed = weigh_modules(arena, profile), modules = { 0 };
    ct_list_sort(arena, &weighed, is_costlier);
    for (size_t i = 0; i < weighed.count; i++) {
        const struct nameless_module *nameless = weighed.items[i];
        if (ct_module_is_replaced(symbolizer, nameless->module, unix_ns) == replaced)
            ct_append(arena, &modules, nameless->module);
    }
    return modules;
}

static void list_modules(struct ct_text *note, const struct ct_list *modules)
{
    ct_text_add(note, MISSING);
    for (size_t i = 0; i < CT_MIN(modules->count, LISTED_MODULES); i++) {
        const struct comptrace_module *module = modules->items[i];
        ct_text_add(note, !i ? "" : i + 1 == modules->count ? " and " : ", ");
        ct_text_add(note, ct_base_name(module->path));
    }
    if (modules->count > LISTED_MODULES) {
        ct_text_add(note, " and ");
        ct_text_add_number(note, modules->count - LISTED_MODULES);
        ct_text_add(note, " more");
    }
    ct_text_add(note, ". ");
}

/* Returns how many of the listed modules have a package. */
static size_t advise_packages(struct ct_text *note, const struct ct_list *modules,
                              const struct ct_distribution *distribution,
                              struct ct_symbolizer *symbolizer, uint64_t unix_ns)
{
    const char *packages[LISTED_MODULES];
    size_t count = 0;
    for (size_t i = 0; i < CT_MIN(modules->count, LISTED_MODULES); i++) {
        const char *package = ct_module_package(symbolizer, modules->items[i], unix_ns);
        bool is_new = package;
        for (size_t k = 0; k < count && is_new; k++)
            is_new = strcmp(packages[k], package) != 0;
        if (is_new) {
            ct_text_add(note, count ? "" : "Run `");
            ct_text_add(note, count ? "" : distribution->install_command);
            ct_text_add(note, " ");
            ct_text_add(note, package);
            ct_text_add(note, distribution->package_suffix);
        }
        if (package)
            packages[count++] = package;
    }
    ct_text_add(note, count ? "`" : "");
    if (count && distribution->repository) {
        ct_text_add(note, " with the ");
        ct_text_add(note, distribution->repository);
        ct_text_add(note, " repository");
    }
    return count;
}

static void advise(struct ct_text *note, const struct ct_list *modules,
                   struct ct_symbolizer *symbolizer, uint64_t unix_ns)
{
    struct ct_distribution distribution = ct_distribution_at(ct_sysroot(&symbolizer->paths));
    size_t packaged = distribution.install_command
                          ? advise_packages(note, modules, &distribution, symbolizer, unix_ns)
                          : 0;
    if (packaged < CT_MIN(modules->count, LISTED_MODULES)) {
        ct_text_add(note, packaged ? ", or give" : "Give");
        ct_text_add(note, " --debug-dir a folder with debug files or unstripped builds");
    }
    if (!ct_debuginfod_is_wanted() && distribution.debuginfod_url &&
        (packaged || !distribution.install_command)) {
        ct_text_add(note, ", or set DEBUGINFOD_URLS=");
        ct_text_add(note, distribution.debuginfod_url);
    } else if (!ct_debuginfod_is_wanted()) {
        ct_text_add(note, ", or set DEBUGINFOD_URLS");
    }
    ct_text_add(note, ". `comptrace report` then names the saved profile.");
}

void ct_advise_on_debug_files(comptrace_snapshot *profile, struct ct_symbolizer *symbolizer)
{
    struct ct_arena arena = { 0 };
    uint64_t unix_ns = profile->start_unix_ns + profile->duration_ns;
    struct ct_list modules = nameless_modules(&arena, profile, symbolizer, false);
    if (modules.count) {
        char buffer[NOTE_SIZE];
        struct ct_text note = ct_text_over(buffer, sizeof buffer);
        list_modules(&note, &modules);
        advise(&note, &modules, symbolizer, unix_ns);
        ct_snapshot_add_note(profile, buffer);
    }
    ct_arena_free(&arena);
}

bool ct_is_advice_on_debug_files(const char *note)
{
    return strncmp(note, MISSING, strlen(MISSING)) == 0;
}

/* An earlier naming's notes go, since the names may have been found now. */
static void note_replaced_binaries(comptrace_snapshot *profile, struct ct_symbolizer *symbolizer)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->notes.count; i++)
        if (!strstr(profile->notes.items[i], REPLACED))
            profile->notes.items[kept++] = profile->notes.items[i];
    profile->notes.count = kept;

    struct ct_arena arena = { 0 };
    struct ct_list modules = nameless_modules(&arena, profile, symbolizer, true);
    for (size_t i = 0; i < CT_MIN(modules.count, LISTED_MODULES); i++) {
        const struct comptrace_module *module = modules.items[i];
        char *note = ct_asprintf("%s" REPLACED " %s", module->path,
                                 module->build_id
                                     ? "Use --debug-dir or --sysroot."
                                     : "Link it with -Wl,--build-id, so that a copy can be used.");
        /* ct_snapshot_add_note would take it for one that is there already. */
        ct_append(&profile->arena, &profile->notes, ct_snapshot_string(profile, note));
        free(note);
    }
    ct_arena_free(&arena);
}

static bool lacks_javascript(const struct comptrace_site *site)
{
    for (size_t depth = 0; depth < site->depth; depth++)
        if (ct_is_v8_function(site->stack[depth]))
            return !has_language(site);
    return false;
}

void ct_note_missing_names(comptrace_snapshot *profile, struct ct_symbolizer *symbolizer)
{
    note_replaced_binaries(profile, symbolizer);
    for (size_t i = 0; i < profile->sites.count; i++)
        if (lacks_javascript(profile->sites.items[i]))
            ct_snapshot_add_note(profile, CT_V8_ADVICE);
}
