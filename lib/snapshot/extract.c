#include "snapshot/extract.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/modules.h"
#include "profile/profile.h"
#include "profile/refusals.h"
#include "profile/totals.h"

static const struct {
    enum ct_note note;
    const char *text;
} note_texts[] = {
    { CT_NOTE_CODEC_FIRST, " comes before libcomptrace in a program's search order, so its calls "
                           "were not wrapped there. Link libcomptrace before the codec." },
    { CT_NOTE_CODEC_MISSING, " was called but is not installed, so those calls failed." },
    { CT_NOTE_HOST_HOOKS, " calls a program's own trace hooks, so a copy of it that is built into "
                          "that program is not seen." },
    { CT_NOTE_UNKNOWN_VERSION, " reported frames in the format of a version that comptrace does "
                               "not know. Only its wrapped calls were counted." },
    { CT_NOTE_UNKNOWN_STREAM, " was called on streams whose set-up was not seen. Their direction "
                              "is unknown, so those calls are left out." },
    { CT_NOTE_SECCOMP, " ran in a process that has or may have a seccomp filter, so its time there "
                       "is elapsed time. Set clock=cpu if the filter allows clock_gettime." },
    { CT_NOTE_TOO_MANY_STREAMS,
      " had more open streams than can be followed (100,000, or 4,000 "
      "under a seccomp filter). Some lost their level, ratio and findings." },
    { CT_NOTE_WORKERS_UNSEEN,
      " had worker threads whose CPU time could not be given to their callers." },
    { CT_NOTE_UNWINDER_UNFIT, " ran in a process whose libunwind failed a test on a known stack, "
                              "so libgcc walked its stacks there." },
    { CT_NOTE_MORE_REFUSALS, " has more copies that are not patched than can be named here. "
                             "`comptrace doctor` lists them." },
    { CT_NOTE_FOREIGN_PERF_MAP,
      "A process had a /tmp/perf-PID.map that was another user's, or older "
      "than the process, so its generated code has no names." },
    { CT_NOTE_GENERATED_FLOOD, "A process called from more places in generated code than are kept "
                               "apart, so some of its frames are unknown." },
    { CT_NOTE_UNKNOWN_PYTHON, "A process ran a version or build of Python that comptrace cannot "
                              "read, so its stacks have native frames only." },
    { CT_NOTE_UNKNOWN_JAVA, "A process ran a JVM that comptrace cannot ask for its frames, so its "
                            "stacks have native frames only." },
    { CT_NOTE_THREAD_UNNAMED,
      "Some sites lack their thread's name or pid: the process had installed a "
      "seccomp filter, or the thread's own labels left no room." },
};

/* Too large for the stack of some threads, so it lives in the snapshot's arena. */
struct extraction {
    const struct ct_profile *profile;
    comptrace_snapshot *snapshot;
    struct ct_site_copy copy;
    struct ct_module_copy module;
    struct ct_site site;
    struct comptrace_label labels[COMPTRACE_LABEL_BYTES / 2];
    const struct comptrace_frame *stack[CT_STACK_LIMIT];
    struct utsname system;
    char note[CT_REFUSAL_TEXT_SIZE];
    struct {
        struct comptrace_frame frame; /* but for its offset or line */
        uint64_t id;
    } modules[];
};

const struct comptrace_module *ct_extract_module(comptrace_snapshot *snapshot,
                                                 const struct ct_module_copy *module)
{
    char hex[2 * CT_BUILD_ID_LIMIT + 1];
    struct ct_text text = ct_text_over(hex, sizeof hex);
    for (size_t i = 0; i < module->build_id_size; i++)
        ct_text_add_hex(&text, module->build_id[i], 2);
    return ct_snapshot_module(snapshot, module->path, text.length ? hex : NULL, module->stamp);
}

static struct comptrace_frame frame_in(comptrace_snapshot *snapshot,
                                       const struct ct_module_copy *module)
{
    if (!module->language)
        return (struct comptrace_frame){ .module = ct_extract_module(snapshot, module) };
    return (struct comptrace_frame){
        .language = module->language,
        .function = *module->function ? ct_snapshot_string(snapshot, module->function) : NULL,
        .file = *module->path ? ct_snapshot_string(snapshot, module->path) : NULL,
    };
}

/* False if a module of the site's stack has been evicted, so that its frames mean nothing now. */
static bool read_modules(struct extraction *work)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < work->copy.head.depth; i++) {
        unsigned number = ct_frame_module(work->copy.frames[i]);
        if (number >= ct_slots_capacity(&work->profile->modules))
            continue;
        if (!work->modules[number].id && ct_modules_read(work->profile, number, &work->module)) {
            work->modules[number].id = work->module.id;
            work->modules[number].frame = frame_in(work->snapshot, &work->module);
        }
        hash = ct_chain_module(hash, work->modules[number].id);
    }
    return hash == work->copy.head.modules_hash;
}

static size_t split_labels(const struct ct_site_copy *copy, struct comptrace_label *labels)
{
    size_t count = 0;
    const char *end = copy->labels + copy->head.labels_size;
    for (const char *key = copy->labels; key < end; count++) {
        const char *value = key + strlen(key) + 1;
        labels[count] = (struct comptrace_label){ key, value };
        key = value + strlen(value) + 1;
    }
    return count;
}

void ct_site_from_copy(struct ct_site *site, const struct ct_site_copy *copy, const char *codec,
                       struct comptrace_label *labels, const struct comptrace_frame *const *stack)
{
    site->public = (struct comptrace_site){
        .id = copy->id,
        .codec = codec,
        .program = copy->program,
        .direction = copy->head.direction,
        .level = copy->head.level,
        .window_log = copy->head.window_log,
        .workers = copy->head.workers,
        .flags = copy->head.flags & ~(uint32_t)COMPTRACE_SCANNED,
        .labels = labels,
        .label_count = split_labels(copy, labels),
        .stack = stack,
        .depth = copy->head.depth,
        .stream_group = copy->stream_group,
    };
    site->unwinder = ct_unwinder_names[copy->head.unwinder];
    site->figures = copy->figures;
}

static void extract_site(struct extraction *work, enum ct_site_state state)
{
    const struct ct_site_copy *copy = &work->copy;
    char codec[CT_CODEC_NAME_SIZE];
    if (state == CT_SITE_EMPTY)
        return;
    if (state == CT_SITE_DAMAGED ||
        !ct_profile_codec_name(work->profile, copy->head.codec, codec)) {
        work->snapshot->damaged_sites++;
        return;
    }
    if (!read_modules(work))
        ct_site_copy_to_overflow(&work->copy);
    for (size_t i = 0; i < copy->head.depth; i++) {
        unsigned module = ct_frame_module(copy->frames[i]);
        struct ct_frame frame = { 0 };
        if (module < ct_slots_capacity(&work->profile->modules))
            frame.public = work->modules[module].frame;
        if (frame.public.language)
            frame.public.line = (uint32_t)ct_frame_offset(copy->frames[i]);
        else
            frame.public.offset = ct_frame_offset(copy->frames[i]);
        work->stack[i] = ct_snapshot_frame(work->snapshot, &frame);
    }
    ct_site_from_copy(&work->site, copy, codec, work->labels, work->stack);
    ct_snapshot_add_site(work->snapshot, &work->site, CT_ADD_SUMS);
    if (copy->head.flags & COMPTRACE_OVERFLOW)
        work->snapshot->dropped_samples += copy->figures.samples;
}

static void extract_notes(comptrace_snapshot *snapshot, const char *codec, uint64_t notes)
{
    for (size_t i = 0; i < CT_COUNT(note_texts); i++) {
        char buffer[256];
        struct ct_text text = ct_text_over(buffer, sizeof buffer);
        ct_text_add(&text, codec);
        ct_text_add(&text, note_texts[i].text);
        if (notes & note_texts[i].note)
            ct_snapshot_add_note(snapshot, buffer);
    }
}

static void extract_versions_and_notes(comptrace_snapshot *snapshot, const char *codec,
                                       const struct ct_codec_slot *slot)
{
    char buffer[256];
    for (size_t i = 0; i < CT_VERSION_SLOTS; i++) {
        uint32_t version = CT_LOAD(slot->versions[i]);
        struct ct_text text = ct_text_over(buffer, sizeof buffer);
        ct_text_add_number(&text, version / 10000);
        ct_text_add(&text, ".");
        ct_text_add_number(&text, version / 100 % 100);
        ct_text_add(&text, ".");
        ct_text_add_number(&text, version % 100);
        if (version)
            ct_snapshot_add_version(snapshot, codec, buffer);
    }
    extract_notes(snapshot, codec, CT_LOAD(slot->notes));
}

static void extract_codec(struct extraction *work, unsigned codec)
{
    char name[CT_CODEC_NAME_SIZE];
    if (!ct_profile_codec_name(work->profile, codec, name))
        return;
    extract_versions_and_notes(work->snapshot, name, &work->profile->header->codecs[codec]);
    for (unsigned direction = 0; direction < CT_DIRECTIONS; direction++) {
        struct comptrace_total total = ct_profile_total(work->profile, codec, direction);
        total.codec = name;
        if (total.calls)
            ct_snapshot_add_total(work->snapshot, &total);
    }
}

static void extract_refusal(struct extraction *work, size_t slot)
{
    struct ct_refused_copy copy;
    char codec[CT_CODEC_NAME_SIZE];
    if (!ct_refusals_read(work->profile, slot, &copy) ||
        !ct_profile_codec_name(work->profile, copy.codec, codec))
        return;
    struct ct_text text = ct_text_over(work->note, sizeof work->note);
    ct_describe_refusal(&text, copy.refusal, codec, copy.file);
    ct_snapshot_add_note(work->snapshot, work->note);
}

comptrace_snapshot *ct_profile_extract(const struct ct_profile *profile)
{
    comptrace_snapshot *snapshot = ct_snapshot_new();
    if (!snapshot)
        return NULL;
    struct extraction *work =
        ct_arena_take(&snapshot->arena,
                      sizeof *work + ct_slots_capacity(&profile->modules) * sizeof *work->modules);
    if (work) {
        work->profile = profile;
        work->snapshot = snapshot;
        /* Sites before totals, the reverse of a writer's order: no site runs ahead of them. */
        for (size_t slot = 0; slot < ct_slots_capacity(&profile->sites); slot++)
            extract_site(work, ct_sites_read(profile, slot, &work->copy));
        for (size_t slot = 0; slot < profile->overflow_count; slot++)
            extract_site(work, ct_sites_read_overflow(profile, slot, &work->copy));
        for (unsigned codec = 0; codec < CT_CODEC_LIMIT; codec++)
            extract_codec(work, codec);
        for (size_t slot = 0; slot < CT_REFUSAL_SLOTS; slot++)
            extract_refusal(work, slot);
        extract_notes(snapshot, "", CT_LOAD(profile->header->notes));

        if (uname(&work->system) == 0)
            snapshot->host = ct_snapshot_string(snapshot, work->system.nodename);
        uint64_t now = ct_round_start_time(ct_unix_ns()),
                 start = CT_LOAD(profile->header->start_unix_ns);
        snapshot->start_unix_ns = CT_MIN(start, now);
        snapshot->duration_ns = now - snapshot->start_unix_ns;
    }
    ct_snapshot_allow_for_unsampled(snapshot);
    if (ct_snapshot_finish(snapshot))
        return snapshot;
    ct_snapshot_free(snapshot);
    return NULL;
}
