#include "cli/engines/diagnosis/diagnosis.h"

#include <stdlib.h>

#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

static const char advice_to_link_archive[] =
    "Link it with libcomptrace.a: put `pkg-config --libs comptrace-static` before the codecs.";

const char *ct_preload_obstacle(const struct ct_target *target)
{
    const struct ct_binary *program = target->binaries.items[0];
    if (!program->is_for_this_machine)
        return "for another architecture";
    if (!program->uses_glibc)
        return program->has_interpreter ? "not linked with glibc" : "statically linked";
    return target->privilege;
}

static bool loads_libcomptrace(const struct ct_target *target)
{
    for (size_t i = 0; i < target->binaries.count; i++)
        if (((const struct ct_binary *)target->binaries.items[i])->is_libcomptrace)
            return true;
    return false;
}

bool ct_has_comptrace(const struct ct_target *target)
{
    return loads_libcomptrace(target) ||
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

static const char *advice_on_obstacle(struct ct_target *target, const char *obstacle)
{
    const struct ct_binary *program = target->binaries.items[0];
    const char *remedy = obstacle == target->privilege
                             ? "Profile a copy without the privilege, or link comptrace into it "
                               "and call comptrace_enable()."
                         : program->is_for_this_machine && !program->has_interpreter
                             ? advice_to_link_archive
                             : "comptrace needs glibc, and a build for the same architecture.";
    return format_advice(target, "%s is %s, so LD_PRELOAD does not reach it. %s", program->name,
                         obstacle, remedy);
}

static void diagnose_shared(struct ct_target *target, struct ct_codec_copy *copy)
{
    uint64_t codec = ct_codec_bit(copy->codec->number);
    const struct ct_binary *program = target->binaries.items[0];
    const char *obstacle = ct_preload_obstacle(target);
    bool has_wrong_link_order =
        program->needed_before_libcomptrace & codec && !target->is_preloaded;
    if (program->needs_libcomptrace && !has_wrong_link_order)
        copy->seen_by = "wrappers, linked";
    else if (program->wraps & codec)
        copy->seen_by = "wrappers, from the archive";
    else if (!obstacle)
        copy->seen_by =
            has_wrong_link_order ? "wrappers, only if preloaded" : "wrappers, preloaded";

    if (has_wrong_link_order)
        copy->advice =
            format_advice(target,
                          "The link order is wrong: %s comes before libcomptrace, and hides "
                          "its wrappers. Put `pkg-config --libs comptrace` before the codecs.",
                          copy->codec->name);
    else if (!copy->seen_by)
        copy->advice = advice_on_obstacle(target, obstacle);
    else if (copy->binary->hides_inner_calls & codec)
        copy->advice = format_advice(
            target,
            "%s binds its calls to itself, so its file functions, such as %s, "
            "are not seen. Its streams and one-shot calls are.",
            copy->binary->name, codec == ct_codec_bit(CT_ZLIB) ? "gzwrite" : "BZ2_bzWrite");
}

static void diagnose_built_in(struct ct_target *target, struct ct_codec_copy *copy)
{
    uint64_t codec = ct_codec_bit(copy->codec->number);
    const struct ct_binary *program = target->binaries.items[0], *binary = copy->binary;
    const char *obstacle = ct_preload_obstacle(target);
    bool has_hooks = codec == ct_codec_bit(CT_ZSTD) &&
                     (binary->has_comptrace_archive ||
                      (binary->calls_zstd_hooks &&
                       (!program->defines_zstd_hooks || program->has_comptrace_archive)));
    if (binary->wraps & codec) {
        copy->seen_by = "wrappers, from the archive";
    } else if (has_hooks && (!obstacle || ct_has_comptrace(target))) {
        copy->seen_by = "zstd's hooks";
        copy->advice = "zstd's hooks tell of whole frames, but not of failed calls or of a "
                       "stream's time. For those, link with libcomptrace.a.";
    } else if (obstacle && (has_hooks || obstacle != target->privilege)) {
        copy->advice = advice_on_obstacle(target, obstacle);
    } else {
        copy->advice = format_advice(target,
                                     "%s has a codec built in, where no preload can reach. %s "
                                     "Or build it against the system's shared codecs.",
                                     binary->name, advice_to_link_archive);
    }
}

/* Of the libraries that export a codec, only the first is listed: the loader binds calls to it. */
struct ct_list ct_find_codec_copies(struct ct_target *target)
{
    struct ct_list copies = { 0 };
    for (const struct ct_codec_info *info = ct_codecs; info < ct_codecs + CT_CODEC_ROWS; info++) {
        uint64_t codec = ct_codec_bit(info->number), sought = codec;
        for (size_t i = 0; i < target->binaries.count; i++) {
            const struct ct_binary *binary = target->binaries.items[i];
            if (!(binary->built_in & codec || binary->provides & sought))
                continue;
            struct ct_codec_copy *copy = ct_alloc(&target->arena, sizeof *copy);
            *copy = (struct ct_codec_copy){ .codec = info,
                                            .binary = binary,
                                            .is_built_in = binary->built_in & codec };
            if (copy->is_built_in)
                diagnose_built_in(target, copy);
            else
                diagnose_shared(target, copy);
            ct_append(&target->arena, &copies, copy);
            sought &= ~binary->provides;
        }
    }
    return copies;
}

void ct_explain_empty_profile(comptrace_snapshot *snapshot, const char *program)
{
    struct ct_target target = { 0 };
    struct ct_list copies = ct_inspect_program(&target, program) ? (struct ct_list){ 0 }
                                                                 : ct_find_codec_copies(&target);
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
        if (!copy->seen_by)
            ct_snapshot_add_note(snapshot, copy->advice);
    }
    ct_arena_free(&target.arena);
}
