#include "cli/engines/diagnosis/diagnosis.h"

#include <stdlib.h>

#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

static const char link_archive[] =
    "Link it with libcomptrace.a: put `pkg-config --libs comptrace-static` before the codecs.";

const char *ct_preload_barrier(const struct ct_subject *subject)
{
    const struct ct_binary *program = subject->binaries.items[0];
    if (!program->is_for_this_machine)
        return "for another architecture";
    if (!program->uses_glibc)
        return program->has_interpreter ? "not linked with glibc" : "statically linked";
    return subject->privilege;
}

static bool has_shared_copy(const struct ct_subject *subject)
{
    for (size_t i = 0; i < subject->binaries.count; i++)
        if (((const struct ct_binary *)subject->binaries.items[i])->is_our_library)
            return true;
    return false;
}

bool ct_has_comptrace(const struct ct_subject *subject)
{
    return has_shared_copy(subject) ||
           ((const struct ct_binary *)subject->binaries.items[0])->has_our_archive;
}

static const char *sentence(struct ct_subject *subject, char *words)
{
    const char *kept = ct_copy_string(&subject->arena, words);
    free(words);
    return kept;
}

static const char *advice_on_barrier(struct ct_subject *subject, const char *barrier)
{
    const struct ct_binary *program = subject->binaries.items[0];
    const char *remedy = barrier == subject->privilege
                             ? "Profile a copy without the privilege, or link comptrace into it "
                               "and call comptrace_enable()."
                         : program->is_for_this_machine && !program->has_interpreter
                             ? link_archive
                             : "comptrace needs glibc, and a build for the same architecture.";
    return sentence(subject, ct_asprintf("%s is %s, so LD_PRELOAD does not reach it. %s",
                                         program->name, barrier, remedy));
}

static void judge_shared(struct ct_subject *subject, struct ct_sighting *sighting, uint64_t codec)
{
    const struct ct_binary *program = subject->binaries.items[0];
    const char *barrier = ct_preload_barrier(subject);
    bool is_misplaced = program->needed_before_us & codec && !subject->is_preloaded;
    if (program->needs_our_library && !is_misplaced)
        sighting->way = "wrappers, linked";
    else if (program->wraps & codec)
        sighting->way = "wrappers, from the archive";
    else if (!barrier)
        sighting->way = is_misplaced ? "wrappers, only if preloaded" : "wrappers, preloaded";

    if (is_misplaced)
        sighting->advice = sentence(
            subject,
            ct_asprintf("The link order is wrong: %s comes before libcomptrace, and hides "
                        "its wrappers. Put `pkg-config --libs comptrace` before the codecs.",
                        sighting->codec));
    else if (!sighting->way)
        sighting->advice = advice_on_barrier(subject, barrier);
    else if (sighting->holder->hides_inner_calls & codec)
        sighting->advice = sentence(
            subject, ct_asprintf("%s binds its calls to itself, so its file functions, such as %s, "
                                 "are not seen. Its streams and one-shot calls are.",
                                 sighting->holder->name,
                                 codec == ct_codec_bit(CT_ZLIB) ? "gzwrite" : "BZ2_bzWrite"));
}

static void judge_built_in(struct ct_subject *subject, struct ct_sighting *sighting, uint64_t codec)
{
    const struct ct_binary *program = subject->binaries.items[0], *holder = sighting->holder;
    const char *barrier = ct_preload_barrier(subject);
    bool has_hooks =
        codec == ct_codec_bit(CT_ZSTD) &&
        (holder->has_our_archive ||
         (holder->calls_zstd_hooks && (!program->defines_zstd_hooks || program->has_our_archive)));
    if (holder->wraps & codec) {
        sighting->way = "wrappers, from the archive";
    } else if (has_hooks && (!barrier || ct_has_comptrace(subject))) {
        sighting->way = "zstd's hooks";
        sighting->advice = "zstd's hooks tell of whole frames, but not of failed calls or of a "
                           "stream's time. For those, link with libcomptrace.a.";
    } else if (barrier && (has_hooks || barrier != subject->privilege)) {
        sighting->advice = advice_on_barrier(subject, barrier);
    } else {
        sighting->advice =
            sentence(subject, ct_asprintf("%s has a codec built in, where no preload can reach. %s "
                                          "Or build it against the system's shared codecs.",
                                          holder->name, link_archive));
    }
}

/* Of the files that provide a codec, the first stands for all. */
struct ct_list ct_diagnose(struct ct_subject *subject)
{
    struct ct_list sightings = { 0 };
    for (unsigned number = 0; number < CT_FIRST_CUSTOM_CODEC; number++) {
        uint64_t codec = ct_codec_bit(number), sought = codec;
        for (size_t i = 0; i < subject->binaries.count; i++) {
            const struct ct_binary *holder = subject->binaries.items[i];
            if (!(holder->built_in & codec || holder->provides & sought))
                continue;
            struct ct_sighting *sighting = ct_alloc(&subject->arena, sizeof *sighting);
            *sighting = (struct ct_sighting){ .codec = ct_codec_names[number],
                                              .holder = holder,
                                              .is_built_in = holder->built_in & codec };
            (sighting->is_built_in ? judge_built_in : judge_shared)(subject, sighting, codec);
            ct_append(&subject->arena, &sightings, sighting);
            sought &= ~holder->provides;
        }
    }
    return sightings;
}

void ct_explain_empty_profile(comptrace_snapshot *snapshot, const char *program)
{
    struct ct_subject subject = { 0 };
    struct ct_list sightings =
        ct_examine_program(&subject, program) ? (struct ct_list){ 0 } : ct_diagnose(&subject);
    char names[CT_FIRST_CUSTOM_CODEC * CT_CODEC_NAME_SIZE];
    struct ct_text unseen = ct_text_over(names, sizeof names);
    const char *last = NULL;
    for (size_t i = 0; i < sightings.count; i++) {
        const struct ct_sighting *sighting = sightings.items[i];
        if (!sighting->way && sighting->codec != last) {
            ct_text_add(&unseen, last ? ", " : "");
            ct_text_add(&unseen, last = sighting->codec);
        }
    }
    if (last)
        ct_snapshot_add_note(
            snapshot, sentence(&subject, ct_asprintf("%s has codecs that cannot be seen: %s.",
                                                     ct_base_name(subject.path), names)));
    for (size_t i = 0; i < sightings.count; i++) {
        const struct ct_sighting *sighting = sightings.items[i];
        if (!sighting->way)
            ct_snapshot_add_note(snapshot, sighting->advice);
    }
    ct_arena_free(&subject.arena);
}
