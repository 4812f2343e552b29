#include "cli/engines/comparison/caller.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "cli/support/buffer.h"
#include "snapshot/function_name.h"
#include "snapshot/places.h"
#include "snapshot/title.h"

static void add_text(struct ct_buffer *buffer, const char *first, const char *second)
{
    ct_buffer_add(buffer, first, strlen(first));
    ct_buffer_add(buffer, second, strlen(second));
}

/* A Java method's name has its package. A Python function's does not even have its module. */
static bool is_named_by_file(const struct comptrace_frame *frame)
{
    return frame->file && frame->language && strcmp(frame->language, "java") != 0;
}

/* The file of the user's outermost Python frame, beside which the others are likely installed. */
static const char *main_script(const struct comptrace_site *site)
{
    for (size_t depth = site->depth; depth-- > 0;)
        if (is_named_by_file(site->stack[depth]) &&
            ct_frame_role(site->stack[depth]) == CT_ROLE_USER)
            return site->stack[depth]->file;
    return "";
}

static const char *lasting_path(const char *path, const char *script)
{
    static const char packages[] = "-packages/";
    const char *installed = strstr(path, packages), *least = ct_least_path(path);
    size_t folder_size = (size_t)(ct_base_name(script) - script);
    if (installed)
        return installed + strlen(packages);
    return folder_size > 1 && strncmp(path, script, folder_size) == 0 ? path + folder_size : least;
}

/* Its names have dots. Its assembly is in .s files. */
static bool is_go(const struct comptrace_frame *frame)
{
    const char *ending = frame->file ? strrchr(frame->file, '.') : NULL;
    return ending && (strcmp(ending, ".go") == 0 || strcmp(ending, ".s") == 0);
}

static void add_frame(struct ct_buffer *text, const struct comptrace_frame *frame,
                      const char *script)
{
    const char *name = frame->function ? frame->function
                       : frame->module ? ct_base_name(frame->module->path)
                                       : "[unknown]";
    const char *end = strstr(name, frame->function ? " [clone " : ".so");
    bool may_have_clone_suffix =
        frame->function && !frame->language && !strchr(name, '(') && !is_go(frame);
    ct_buffer_add(text, name,
                  end                     ? (size_t)(end - name)
                  : may_have_clone_suffix ? strcspn(name, ".")
                                          : strlen(name));
    if (is_named_by_file(frame)) {
        add_text(text, " (", lasting_path(frame->file, script));
        add_text(text, "", ")");
    }
}

/* Empties the buffer. */
static const char *intern(struct ct_callers *callers, struct ct_buffer *text)
{
    ct_buffer_room(text, 0);
    const char *string = ct_intern(callers->arena, &callers->strings, text->bytes, text->size)->key;
    free(text->bytes);
    *text = (struct ct_buffer){ 0 };
    return string;
}

static uint64_t hash_of(const char *string)
{
    return string ? ct_hash(string, strlen(string), 0) : 0;
}

static uint64_t build_of(const struct comptrace_module *module)
{
    return hash_of(module->build_id ? module->build_id : ct_base_name(module->path));
}

enum { LONGEST_NAME = 1024 };

static struct ct_lasting_frame
lasting_frame(struct ct_callers *callers, const struct comptrace_frame *frame, const char *script)
{
    struct ct_lasting_frame lasting = { .offset = frame->offset,
                                        .is_inlined = ct_frame_of(frame)->inlined,
                                        .is_unnamed = !frame->function };
    struct ct_buffer text = { 0 };
    add_frame(&text, frame, script);
    lasting.name = intern(callers, &text);
    if (frame->function && !frame->language) {
        /* Parameters, template arguments and Rust's hash may all change in a rebuild. */
        char buffer[LONGEST_NAME];
        struct ct_text name = ct_text_over(buffer, sizeof buffer);
        ct_add_short_name(&name, lasting.name);
        ct_buffer_add(&text, buffer, name.length);
        lasting.name = intern(callers, &text);
    }
    const char *last = lasting.name;
    for (const char *colons; (colons = strstr(last, "::"));)
        last = colons + 2;
    add_text(&text, "", last);
    lasting.unqualified = intern(callers, &text);
    if (frame->module) {
        const char *file = ct_base_name(frame->module->path), *ending = strstr(file, ".so");
        ct_buffer_add(&text, file, ending ? (size_t)(ending - file) : 0);
        lasting.library = intern(callers, &text);
        lasting.build = build_of(frame->module);
    }
    return lasting;
}

/* A stripped program's _start has no name to be known by. */
static bool is_entry_point(const struct comptrace_site *site, size_t depth)
{
    return depth > 0 && depth + 1 == site->depth && !site->stack[depth]->function &&
           ct_frame_role(site->stack[depth - 1]) == CT_ROLE_SYSTEM;
}

static void add_frames(struct ct_callers *callers, struct ct_caller *caller,
                       const struct comptrace_site *site)
{
    struct ct_title title = ct_site_title(site);
    const char *script = main_script(site);
    caller->frames = ct_alloc(callers->arena, (site->depth + 1) * sizeof *caller->frames);
    for (size_t i = 0; i < site->depth; i++) {
        if (!ct_is_notable_frame(site, title, i) || is_entry_point(site, i))
            continue;
        caller->frames[caller->depth++] = lasting_frame(callers, site->stack[i], script);
        caller->named_frames += site->stack[i]->function != NULL;
    }
}

/* Returns a hash of their builds. Between two names, those tell enough. */
static uint64_t add_offsets(struct ct_buffer *text, const struct comptrace_site *site)
{
    struct ct_title title = ct_site_title(site);
    size_t first_named = site->depth, last_named = 0;
    for (size_t i = 0; i < site->depth; i++) {
        if (site->stack[i]->function && ct_is_notable_frame(site, title, i)) {
            first_named = CT_MIN(first_named, i);
            last_named = i;
        }
    }
    uint64_t builds = 0;
    for (size_t i = 0; i < site->depth && title.is_users; i++) {
        const struct comptrace_frame *frame = site->stack[i];
        if ((i >= first_named && i <= last_named) || !frame->module ||
            !ct_is_notable_frame(site, title, i) || is_entry_point(site, i))
            continue;
        char offset[24];
        snprintf(offset, sizeof offset, "0x%" PRIx64, frame->offset);
        add_text(text, text->size ? " < " : "", offset);
        builds = ct_mix2(builds, build_of(frame->module));
    }
    return builds;
}

static void add_labels(struct ct_buffer *text, const struct comptrace_site *site)
{
    add_text(text, "", site->flags & COMPTRACE_WORKER ? " (workers)" : "");
    for (size_t i = 0; i < site->label_count; i++) {
        if (strcmp(site->labels[i].key, CT_PID_LABEL) == 0)
            continue;
        add_text(text, " ", site->labels[i].key);
        add_text(text, "=", site->labels[i].value);
    }
}

static void add_functions(struct ct_buffer *text, const struct comptrace_site *site)
{
    struct ct_title title = ct_site_title(site);
    const char *script = main_script(site), *separator = ": ";
    for (size_t i = 0; i < site->depth; i++) {
        const struct comptrace_frame *frame = site->stack[i],
                                     *inner = i ? site->stack[i - 1] : NULL;
        if (!ct_is_notable_frame(site, title, i) ||
            (!frame->function && inner && !inner->function && inner->module == frame->module))
            continue;
        add_text(text, "", separator);
        add_frame(text, frame, script);
        separator = " < ";
    }
}

const struct ct_caller *ct_caller_of(struct ct_callers *callers, const struct comptrace_site *site)
{
    struct ct_caller caller = { 0 };
    struct ct_buffer text = { 0 };
    add_text(&text, "", site->flags & COMPTRACE_OVERFLOW ? "(table full)" : site->program);
    caller.program = intern(callers, &text);
    add_labels(&text, site);
    caller.labels = intern(callers, &text);
    add_text(&text, caller.program, caller.labels);
    add_functions(&text, site);
    caller.name = intern(callers, &text);
    uint64_t builds = add_offsets(&text, site);
    caller.offsets = intern(callers, &text);

    const uint64_t key[] = { (uintptr_t)caller.name, (uintptr_t)caller.offsets, builds };
    struct ct_entry *entry = ct_intern(callers->arena, &callers->by_key, key, sizeof key);
    if (!entry->value) {
        add_frames(callers, &caller, site);
        entry->value = memcpy(ct_alloc(callers->arena, sizeof caller), &caller, sizeof caller);
    }
    return entry->value;
}

uint64_t ct_stack_address(const struct comptrace_site *site)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < site->depth; i++) {
        const struct comptrace_frame *frame = site->stack[i];
        if (!ct_frame_of(frame)->inlined)
            hash = ct_mix2(hash, frame->module ? ct_mix2(build_of(frame->module), frame->offset)
                                               : ct_mix2(hash_of(frame->function), frame->line));
    }
    return hash;
}
