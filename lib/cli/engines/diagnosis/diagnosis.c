#include "cli/engines/diagnosis/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "cli/symbols/distribution.h"

static const char patched_entries[] = "patched entries", ld_wrap[] = "ld --wrap";
static const char advice_to_link_archive[] =
    "Link it with libcomptrace.a: put `pkg-config --libs comptrace-static` before the codecs.";

const char *ct_preload_obstacle(const struct ct_target *target)
{
    const struct ct_binary *program = target->binaries.items[0];
    if (program->is_32_bit)
        return "a 32-bit program";
    if (!program->is_for_this_machine)
        return "for another architecture";
    if (program->uses_musl)
        return "linked with musl";
    if (!program->uses_glibc)
        return program->has_interpreter ? "not linked with glibc" : "statically linked";
    return target->privilege;
}

/* Which of the shared libraries the target has. */
enum library { NO_LIBRARY, EXPORTING_LIBRARY, PATCH_LIBRARY };

static enum library library_in(const struct ct_target *target)
{
    enum library library = NO_LIBRARY;
    for (size_t i = 0; i < target->binaries.count; i++) {
        const struct ct_binary *binary = target->binaries.items[i];
        if (binary->is_libcomptrace)
            library = CT_MAX(library, binary->is_patch_library ? PATCH_LIBRARY : EXPORTING_LIBRARY);
    }
    return library;
}

bool ct_has_comptrace(const struct ct_target *target)
{
    return library_in(target) ||
           ((const struct ct_binary *)target->binaries.items[0])->has_comptrace_archive;
}

/* The text lies in the target's arena. */
__attribute__((format(printf, 2, 3))) static const char *format_advice(struct ct_target *target,
                                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = ct_vasprintf(format, arguments);
    va_end(arguments);
    const char *advice = ct_copy_string(&target->arena, text);
    free(text);
    return advice;
}

const char *ct_advice_on_obstacle(struct ct_target *target)
{
    const char *obstacle = ct_preload_obstacle(target);
    const struct ct_binary *program = target->binaries.items[0];
    const char *remedy =
        obstacle == target->privilege
            ? "Profile a copy without the privilege, or link comptrace into it "
              "and call comptrace_enable()."
        : program->is_for_this_machine && !program->has_interpreter
            ? advice_to_link_archive
            : "comptrace needs a 64-bit program with glibc, for the same architecture.";
    return format_advice(target, "%s is %s, so LD_PRELOAD does not reach it. %s", program->name,
                         obstacle, remedy);
}

/* In the words of the profile's note. NULL if there would be none. */
static const char *advice_on_patching(struct ct_target *target, const struct ct_codec_copy *copy)
{
    char buffer[CT_REFUSAL_TEXT_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    if (!copy->named || !(copy->named->refusal || copy->named->may_be_inlined))
        return NULL;
    ct_describe_refusal(&text, copy->named->refusal ? copy->named->refusal : CT_MAY_BE_INLINED,
                        copy->codec->name, copy->binary->name);
    return ct_copy_string(&target->arena, buffer);
}

static const char *advice_on_missing_names(struct ct_target *target, const struct ct_binary *binary)
{
    if (binary->has_symbol_table)
        return format_advice(
            target,
            "%s holds a codec's constants, but not its functions under names that "
            "comptrace knows. They may be inlined, or written in another language.",
            binary->name);
    const char *suffix = ct_distribution_at("").package_suffix;
    char *package = target->pid || !suffix ? NULL : ct_package_of("", binary->path);
    const char *advice = format_advice(
        target,
        "%s has a codec built in, but is stripped, so its functions cannot be found. Install %s%s, "
        "or use a build that is not stripped.",
        binary->name, package ? package : "its debug file under /usr/lib/debug/.build-id",
        package ? suffix : "");
    free(package);
    return advice;
}

static bool can_patch(const struct ct_target *target, const struct ct_codec_copy *copy)
{
    /* The program's own link leaves the choice to `run`, but a process has made it. */
    const struct ct_binary *program = target->binaries.items[0];
    bool has_other_library =
        library_in(target) == EXPORTING_LIBRARY && (target->pid || !program->needs_libcomptrace);
    return copy->named && !copy->named->refusal && !ct_preload_obstacle(target) &&
           !has_other_library;
}

static void diagnose_shared(struct ct_target *target, struct ct_codec_copy *copy)
{
    uint64_t codec = ct_codec_bit(copy->codec->number);
    const struct ct_binary *program = target->binaries.items[0];
    bool has_wrong_link_order =
        program->needed_before_libcomptrace & codec && !target->is_preloaded;
    bool is_linked =
        program->needs_libcomptrace && !has_wrong_link_order && library_in(target) != PATCH_LIBRARY;
    if (is_linked)
        copy->seen_by = "exported names, linked";
    else if (program->wraps & codec)
        copy->seen_by = ld_wrap;
    else if (can_patch(target, copy))
        copy->seen_by = patched_entries;
    else if (!ct_preload_obstacle(target) && library_in(target) != PATCH_LIBRARY)
        copy->seen_by = library_in(target) ? "exported names" : "exported names, with --patch 0";

    const char *on_patching = is_linked ? NULL : advice_on_patching(target, copy);
    if (has_wrong_link_order)
        copy->advice = format_advice(
            target,
            "The link order is wrong: %s comes before libcomptrace, so it is seen "
            "only with a preload. Put `pkg-config --libs comptrace` before the codecs.",
            copy->codec->name);
    else if (!copy->seen_by && ct_preload_obstacle(target))
        copy->advice = ct_advice_on_obstacle(target);
    else if (on_patching)
        copy->advice = on_patching;
    else if (copy->seen_by != patched_entries && copy->binary->hides_inner_calls & codec)
        copy->advice = format_advice(
            target,
            "%s binds its calls to itself, so only patched entries see its file functions, such "
            "as %s. Its streams and one-shot calls are seen.",
            copy->binary->name, codec == ct_codec_bit(CT_BZIP2) ? "BZ2_bzWrite" : "gzwrite");
}

static const char *advice_on_unpatched(struct ct_target *target, const struct ct_codec_copy *copy)
{
    return ct_preload_obstacle(target) ? ct_advice_on_obstacle(target)
           : !copy->named              ? advice_on_missing_names(target, copy->binary)
           : copy->named->refusal
               ? advice_on_patching(target, copy)
               : format_advice(
                     target,
                     "%s has a codec built in, which libcomptrace.so does not reach. "
                     "libcomptrace-patch.so does, and `run` uses that unless --patch is 0.",
                     copy->binary->name);
}

static void diagnose_built_in(struct ct_target *target, struct ct_codec_copy *copy)
{
    uint64_t codec = ct_codec_bit(copy->codec->number);
    const struct ct_binary *program = target->binaries.items[0], *binary = copy->binary;
    bool has_hooks = codec == ct_codec_bit(CT_ZSTD) &&
                     (binary->has_comptrace_archive ||
                      (binary->calls_zstd_hooks &&
                       (!program->defines_zstd_hooks || program->has_comptrace_archive)));
    if (binary->wraps & codec) {
        copy->seen_by = ld_wrap;
    } else if (can_patch(target, copy)) {
        copy->seen_by = patched_entries;
        copy->advice = advice_on_patching(target, copy);
    } else if (has_hooks && (!ct_preload_obstacle(target) || ct_has_comptrace(target))) {
        copy->seen_by = "zstd's hooks";
        copy->advice =
            format_advice(target,
                          "zstd's hooks tell of whole frames, but not of failed calls or "
                          "of a stream's time. %s",
                          advice_on_unpatched(target, copy));
    } else {
        copy->advice = advice_on_unpatched(target, copy);
    }
}

static void add_copy(struct ct_target *target, struct ct_list *copies, struct ct_codec_copy found)
{
    struct ct_codec_copy *copy = ct_alloc(&target->arena, sizeof *copy);
    *copy = found;
    /* An exported name under a prefix is not one that we export. */
    copy->is_built_in = !copy->named || !copy->named->is_exported || *copy->named->prefix;
    if (copy->is_built_in)
        diagnose_built_in(target, copy);
    else
        diagnose_shared(target, copy);
    ct_append(&target->arena, copies, copy);
}

struct ct_list ct_find_codec_copies(struct ct_target *target)
{
    struct ct_list copies = { 0 };
    for (const struct ct_codec_info *info = ct_codecs; info < ct_codecs + CT_CODEC_ROWS; info++) {
        for (size_t i = 0; i < target->binaries.count; i++) {
            const struct ct_binary *binary = target->binaries.items[i];
            size_t before = copies.count;
            for (size_t j = 0; j < binary->named_copies.count; j++) {
                const struct ct_named_copy *named = binary->named_copies.items[j];
                if (named->codec == info->number)
                    add_copy(
                        target, &copies,
                        (struct ct_codec_copy){ .codec = info, .binary = binary, .named = named });
            }
            /* One codec may have the constants of another, as zlib-ng has zlib's. */
            bool is_explained = copies.count > before || binary->provides ||
                                (binary->named_copies.count && binary->has_symbol_table);
            if (!is_explained && binary->has_constants & ct_codec_bit(info->number))
                add_copy(target, &copies,
                         (struct ct_codec_copy){ .codec = info, .binary = binary });
        }
    }
    return copies;
}

void ct_explain_empty_profile(comptrace_snapshot *snapshot, const char *program)
{
    struct ct_target target = { 0 };
    bool is_known = !ct_inspect_program(&target, program);
    struct ct_list copies = is_known ? ct_find_codec_copies(&target) : (struct ct_list){ 0 };
    char names[CT_CODEC_ROWS * CT_CODEC_NAME_SIZE];
    struct ct_text unseen = ct_text_over(names, sizeof names);
    const struct ct_codec_info *last = NULL;
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_codec_copy *copy = copies.items[i];
        if (!copy->seen_by && copy->codec != last) {
            ct_text_add(&unseen, last ? ", " : "");
            ct_text_add(&unseen, copy->codec->name);
            last = copy->codec;
        }
    }
    if (last)
        ct_snapshot_add_note(snapshot,
                             format_advice(&target, "%s has codecs that cannot be seen: %s.",
                                           ct_base_name(target.path), names));
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_codec_copy *copy = copies.items[i];
        if (!copy->seen_by && copy->advice)
            ct_snapshot_add_note(snapshot, copy->advice);
    }
    if (is_known && ct_preload_obstacle(&target) && !copies.count)
        ct_snapshot_add_note(snapshot, ct_advice_on_obstacle(&target));
    ct_arena_free(&target.arena);
}
