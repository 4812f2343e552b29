#include "cli/engines/scanner/attribution.h"

#include "base/hash.h"
#include "base/text.h"
#include "snapshot/function_name.h"

enum role { NOT_A_CODEC, CODEC, ENTRY, CHECKSUM, CALLBACK };

/* The `notes` of a struct ct_code_point. */
struct meaning {
    enum role role;
    const char *codec, *implementation;
    unsigned direction;
    bool has_name, is_inferred;
    const struct ct_inliners *inliners;
};

static struct meaning meaning_of_name(const char *name)
{
    struct meaning meaning = { .direction = CT_UNKNOWN_DIRECTION, .has_name = name };
    struct ct_substring bare = name ? ct_bare_name(name) : (struct ct_substring){ 0 };
    char *bare_name = name ? ct_check_alloc(strndup(bare.start, bare.size)) : NULL;
    const struct ct_codec_code *code = name ? ct_code_of_function(name, bare_name) : NULL;
    /* A Go package's path may have any word in it. */
    if (name)
        meaning.direction = ct_direction_of_name(ct_base_name(bare_name));
    free(bare_name);
    if (!code)
        return meaning;
    meaning.codec = code->codec;
    meaning.implementation = code->implementation;
    meaning.role = code->kind == CT_C_ENTRY      ? ENTRY
                   : code->kind == CT_C_CHECKSUM ? CHECKSUM
                   : code->kind == CT_CALLBACK   ? CALLBACK
                   : code->codec                 ? CODEC
                                                 : NOT_A_CODEC;
    return meaning;
}

/* One line of the caller stands for all the codec's instructions that were inlined there. */
static const struct ct_inliners *intern_inliners(struct ct_attributor *attributor,
                                                 const struct ct_code_file *file,
                                                 const struct ct_frame *frames, size_t count)
{
    uint64_t hash = (uintptr_t)file;
    for (size_t i = 0; i < count; i++) {
        const char *function = frames[i].public.function ? frames[i].public.function : "";
        hash = ct_hash(function, strlen(function), ct_mix2(hash, frames[i].public.line));
    }
    struct ct_entry *entry =
        ct_intern(&attributor->arena, &attributor->inliners, &hash, sizeof hash);
    if (!entry->value) {
        struct ct_inliners *inliners = entry->value =
            ct_alloc(&attributor->arena, sizeof *inliners + count * sizeof *frames);
        inliners->count = count;
        memcpy(inliners->frames, frames, count * sizeof *frames);
    }
    return entry->value;
}

/* The outermost function that is a codec's decides, and else the one that holds them all. */
static struct meaning meaning_with_inlining(struct ct_attributor *attributor,
                                            const struct ct_code_point *point,
                                            struct meaning otherwise)
{
    struct ct_frame frames[CT_INLINE_LIMIT];
    const struct ct_frame frame = { .public = { .module = &point->file->module.public,
                                                .offset = point->offset } };
    size_t count = ct_symbolize(attributor->symbolizer, &frame, 0, frames);
    for (size_t i = count; i-- > 0;) {
        struct meaning meaning = meaning_of_name(frames[i].public.function);
        if (meaning.role == CODEC && i + 1 < count)
            meaning.inliners =
                intern_inliners(attributor, point->file, frames + i + 1, count - i - 1);
        if (meaning.role == CODEC)
            return meaning;
        if (i + 1 == count)
            otherwise = meaning;
    }
    return otherwise;
}

static struct meaning meaning_by_references(const struct ct_code_point *point)
{
    struct ct_file_notes *notes = point->file->notes;
    struct ct_references found =
        ct_references_at(&notes->functions, &point->file->bytes, point->offset - 1);
    if (found.inlined_codec)
        notes->inlined_codec = found.inlined_codec;
    if (found.codec)
        notes->inferred_codecs |= ct_codec_bit(ct_codec_named(found.codec)->number);
    return (struct meaning){ .role = found.codec ? CODEC : NOT_A_CODEC,
                             .codec = found.codec,
                             .implementation = found.implementation,
                             .direction = found.direction,
                             .is_inferred = found.codec };
}

static struct meaning understand(struct ct_attributor *attributor,
                                 const struct ct_code_point *point)
{
    const struct ct_code_file *file = point->file;
    const struct ct_file_notes *notes = file->notes;
    const struct comptrace_module *module = &file->module.public;
    /* Our own wrappers have the codecs' names. */
    if (!module->path || ct_starts_with(ct_base_name(module->path), "libcomptrace"))
        return meaning_of_name("");
    bool is_rust = false;
    struct meaning meaning = meaning_of_name(
        file->fd < 0 || file->go.layout
            ? NULL
            : ct_symbol_at(attributor->symbolizer, module, point->offset, &is_rust));
    if (file->go.layout || (is_rust && meaning.role != CODEC))
        meaning = meaning_with_inlining(attributor, point, meaning);
    if (!meaning.has_name)
        meaning = meaning_by_references(point);
    if (notes->library && meaning.role != CHECKSUM)
        meaning = (struct meaning){ .role = CODEC,
                                    .codec = notes->library->name,
                                    .direction = meaning.direction,
                                    .has_name = true };
    return meaning;
}

void ct_understand_points(struct ct_attributor *attributor, const struct ct_code_files *files)
{
    for (size_t i = 0; i < files->list.count; i++) {
        struct ct_code_file *file = files->list.items[i];
        const struct comptrace_module *module = &file->module.public;
        if (!file->notes)
            file->notes = ct_alloc(&attributor->arena, sizeof(struct ct_file_notes));
        struct ct_file_notes *notes = file->notes;
        if (ct_code_file_is_intact(file) != notes->is_held) {
            ct_symbolizer_hold(attributor->symbolizer, module, file->fd, file->root);
            notes->is_held = !notes->is_held;
        }
        if (module->path)
            notes->library = ct_codec_in_library(ct_base_name(module->path));
        for (; notes->understood_points < file->points.count; notes->understood_points++) {
            struct ct_code_point *point = file->points.items[notes->understood_points];
            struct meaning *meaning = point->notes = ct_alloc(&attributor->arena, sizeof *meaning);
            *meaning = understand(attributor, point);
            if ((notes->understood_points + 1) % CT_POINTS_BETWEEN_LIMITS == 0)
                ct_limit_mapped_pages(files);
        }
        if (file->points.count && ct_limit_mapped_pages(files))
            ct_symbolizer_close_files(attributor->symbolizer);
    }
}

static const struct meaning *meaning_of(const struct ct_code_point *point)
{
    return point->notes;
}

static bool is_in_program(const struct ct_program *program, const struct ct_code_point *point)
{
    const char *path = point->file->module.public.path;
    return path && program->path && strcmp(path, program->path) == 0;
}

/* As when Go's gzip writes to a socket, or zlib's inflateBack asks the program for input. */
static bool is_called_back(const struct ct_program *program, struct ct_code_point *const *stack,
                           size_t index, size_t depth)
{
    const struct ct_file_notes *caller = index + 1 < depth ? stack[index + 1]->file->notes : NULL;
    return meaning_of(stack[index])->role == CALLBACK ||
           (caller && caller->library && is_in_program(program, stack[index]));
}

/* How many frames from the leaf are the codec's or were called by it; 0 if none is at work. */
static size_t count_codec_frames(const struct ct_program *program,
                                 struct ct_code_point *const *stack, size_t depth)
{
    size_t count = 0;
    for (size_t i = 0; i < depth && !is_called_back(program, stack, i, depth); i++) {
        const struct meaning *meaning = meaning_of(stack[i]);
        bool is_beside_codec = i && count == i && stack[i]->file == stack[i - 1]->file;
        if (meaning->role == CODEC || (meaning->role == ENTRY && is_beside_codec))
            count = i + 1;
        else if (meaning->role == CHECKSUM && is_beside_codec)
            count = 0;
    }
    return count;
}

static struct ct_attribution by_frames(struct ct_code_point *const *stack, size_t count)
{
    const struct meaning *outermost = meaning_of(stack[count - 1]);
    struct ct_attribution found = { .codec = outermost->codec,
                                    .implementation = outermost->implementation,
                                    .file = stack[count - 1]->file,
                                    .direction = CT_UNKNOWN_DIRECTION,
                                    .reach = CT_OUT_OF_REACH,
                                    .is_inferred = outermost->is_inferred,
                                    .inliners = outermost->inliners,
                                    .first_caller = count };
    for (size_t i = 0; i < count; i++) {
        const struct meaning *meaning = meaning_of(stack[i]);
        if ((meaning->codec || !meaning->has_name) && meaning->direction != CT_UNKNOWN_DIRECTION)
            found.direction = meaning->direction;
        if (meaning->codec && !meaning->implementation)
            found.reach = CT_MIN(found.reach, meaning->has_name ? CT_WITHIN_REACH : CT_LACKS_NAMES);
    }
    return found;
}

/* All that a stripped compressor does is put down to its codec, but for loading and system calls.
 */
static struct ct_attribution by_program(const struct ct_program *program,
                                        struct ct_code_point *const *stack, size_t depth,
                                        bool is_in_kernel)
{
    const struct ct_codec_code *code = program->code;
    size_t first = 0;
    while (first < depth && !is_in_program(program, stack[first]))
        first++;
    if (first == depth || (is_in_kernel && first) ||
        (meaning_of(stack[first])->has_name && !code->implementation))
        return (struct ct_attribution){ 0 };
    return (struct ct_attribution){ .codec = code->codec,
                                    .implementation = code->implementation,
                                    .direction = CT_UNKNOWN_DIRECTION,
                                    .reach =
                                        code->implementation ? CT_OUT_OF_REACH : CT_LACKS_NAMES,
                                    .is_whole_program = true,
                                    .first_caller = depth };
}

/* A library's _init and _fini have no unwind data, and take the faults of its first pages. */
static bool is_loading(struct ct_code_point *const *stack, size_t count, size_t depth,
                       bool is_in_kernel)
{
    const char *caller = count < depth ? stack[count]->file->module.public.path : NULL;
    return (caller && ct_starts_with(ct_base_name(caller), "ld-")) ||
           (count == 1 && is_in_kernel && stack[0]->rule.is_guess);
}

struct ct_attribution ct_attribute(const struct ct_program *program,
                                   struct ct_code_point *const *stack, size_t depth,
                                   bool is_in_kernel, uint64_t samples)
{
    size_t count = count_codec_frames(program, stack, depth);
    count = is_loading(stack, count, depth, is_in_kernel) ? 0 : count;
    struct ct_attribution found = count ? by_frames(stack, count) : (struct ct_attribution){ 0 };
    /* GNU gzip has a `deflate` of its own. */
    if (program->code &&
        (!count || (program->code->implementation && is_in_program(program, stack[count - 1]))))
        found = by_program(program, stack, depth, is_in_kernel);
    if (found.codec && found.direction == CT_UNKNOWN_DIRECTION)
        found.direction = program->direction;
    if (!found.codec && depth && !meaning_of(stack[0])->has_name)
        ((struct ct_file_notes *)stack[0]->file->notes)->nameless_samples += samples;
    return found;
}

void ct_attributor_free(struct ct_attributor *attributor, const struct ct_code_files *files)
{
    for (size_t i = 0; i < files->list.count; i++) {
        struct ct_file_notes *notes = ((struct ct_code_file *)files->list.items[i])->notes;
        if (notes)
            ct_nameless_functions_free(&notes->functions);
    }
    ct_arena_free(&attributor->arena);
}
