#include "cli/engines/scanner/lookout.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/engines/scanner/blind_spots.h"
#include "cli/engines/scanner/users.h"
#include "cli/model/notes.h"
#include "cli/support/figures.h"
#include "cli/support/strings.h"
#include "cli/symbols/debug_files.h"
#include "cli/symbols/language_codecs.h"

/* Enough to reach a codec's own frames. A user's locked memory is shared with the host's. */
static const struct ct_sampling_plan light_plan = { .period_ns = 4008007,
                                                    .stack_size = 2 << 10,
                                                    .ring_size = 64 << 10 };

static const char lacks_library[] = "It ran without the library, as when LD_PRELOAD is cleared.";

static bool keep_watch(void *context)
{
    struct ct_lookout *lookout = context;
    if (lookout->refusal)
        ct_look_for_descendants(&lookout->descendants, &lookout->collector.processes);
    else
        ct_collect(&lookout->collector);
    return true;
}

void ct_lookout_start(struct ct_lookout *lookout, const struct ct_search_paths *paths)
{
    *lookout = (struct ct_lookout){ .chore = { keep_watch, lookout, CT_READING_INTERVAL_NS },
                                    .collector.attributor.symbolizer = &lookout->symbolizer,
                                    .collector.events.permission = ct_find_permission(),
                                    .symbolizer.paths = *paths };
    struct ct_events *events = &lookout->collector.events;
    int error = events->permission.error;
    if (!error)
        error = ct_events_prepare(events, light_plan);
    if (!error)
        error = events->rings.count < events->rings.cpu_count
                    ? -ENOBUFS
                    : ct_events_watch(events, CT_OUR_NEXT_CHILDREN);
    if (error) {
        ct_events_close(events);
        lookout->refusal = ct_explain_refusal(error);
    }
}

/* An option may leave a codec out on purpose. */
static bool is_wanted(const comptrace_snapshot *profile, const char *codec)
{
    const char *codecs = ct_setting_value(&profile->options, "codecs");
    const char *enabled = ct_setting_value(&profile->options, "enabled");
    return !(enabled && strcmp(enabled, "0") == 0) &&
           (!codecs || strcmp(codecs, "all") == 0 || strstr(codecs, codec));
}

/* A process may have too few calls to be sampled, but then they are in the totals. */
static bool has_calls_of(const comptrace_snapshot *profile, const struct ct_program *program,
                         const char *codec, enum ct_reach reach)
{
    for (size_t i = 0; i < profile->sites.count && reach != CT_OUT_OF_REACH; i++) {
        const struct comptrace_site *site = profile->sites.items[i];
        if (strcmp(site->codec, codec) == 0 && strcmp(site->program, program->name) == 0)
            return true;
    }
    for (size_t i = 0; i < profile->totals.count && reach == CT_WITHIN_REACH; i++)
        if (strcmp(((const struct comptrace_total *)profile->totals.items[i])->codec, codec) == 0)
            return program->has_comptrace;
    return false;
}

static bool may_link_archive(const struct ct_program *program)
{
    struct ct_binary binary = { 0 };
    int fd = program->path ? ct_open_regular_file(program->path, 0) : -1;
    bool is_known = fd >= 0 && ct_read_binary(fd, &binary);
    if (fd >= 0)
        close(fd);
    return !is_known || binary.has_comptrace_archive;
}

/* The calls under a program's name may be those of another copy in it, or of another process. */
static bool had_no_door(const comptrace_snapshot *profile, const struct ct_codec_user *user)
{
    const struct ct_code_file *file = user->found.file;
    struct ct_binary binary = { 0 };
    if (user->program->has_comptrace && user->found.reach != CT_LACKS_NAMES)
        return false;
    if (!file || file->fd < 0 || !ct_read_binary(file->fd, &binary) || binary.has_comptrace_archive)
        return false;
    if (!user->program->has_comptrace)
        return !may_link_archive(user->program);
    const struct ct_codec_info *codec = ct_codec_named(user->found.codec);
    return codec && !(ct_codecs_within_reach(profile, file, &binary) & ct_codec_bit(codec->number));
}

static bool is_unseen(const comptrace_snapshot *profile, const struct ct_codec_user *user)
{
    return user->program->name && is_wanted(profile, user->found.codec) &&
           (!has_calls_of(profile, user->program, user->found.codec, user->found.reach) ||
            had_no_door(profile, user));
}

/* `cost` follows the program's name. */
static void note_user(comptrace_snapshot *profile, const struct ct_codec_user *user,
                      const char *cost)
{
    char *obstacle = ct_explain_reach(user), *place = ct_place_of(user);
    ct_add_note(profile, CT_UNSEEN_NOTE "%s in %s%s. %s", user->found.codec, place, cost,
                obstacle                       ? obstacle
                : user->program->has_comptrace ? "`comptrace doctor` may say why."
                                               : lacks_library);
    free(obstacle);
    free(place);
}

static struct ct_codec_user as_compressor(const struct ct_program *program)
{
    const struct ct_codec_code *code = program->code;
    return (struct ct_codec_user){ .program = program,
                                   .found = { .codec = code->codec,
                                              .implementation = code->implementation,
                                              .reach = code->implementation ? CT_OUT_OF_REACH
                                                                            : CT_LACKS_NAMES,
                                              .is_whole_program = true } };
}

static void note_scanned(struct ct_lookout *lookout, comptrace_snapshot *profile,
                         struct ct_arena *arena)
{
    struct ct_collector *collector = &lookout->collector;
    ct_collector_finish(collector, false);
    struct ct_list users = ct_list_codec_users(arena, collector);
    struct ct_table noted_programs = { 0 };
    for (size_t i = 0; i < users.count; i++) {
        const struct ct_codec_user *user = users.items[i];
        if (!is_unseen(profile, user) ||
            !(user->found.is_whole_program || ct_is_worth_a_note(collector, user->samples)))
            continue;
        double cpu_ns = (double)user->samples * ct_sample_weight(collector);
        char *cost = ct_asprintf(", with about %s of CPU time, %s of all", CT_TIME(cpu_ns),
                                 CT_PERCENT(CT_MIN(cpu_ns / (double)collector->cpu_ns, 1)));
        note_user(profile, user, cost);
        free(cost);
        ct_intern(arena, &noted_programs, user->program->name, strlen(user->program->name));
    }
    for (size_t i = 0; i < collector->processes.compressors.count; i++) {
        struct ct_codec_user user = as_compressor(collector->processes.compressors.items[i]);
        if (is_unseen(profile, &user) &&
            !ct_table_find(&noted_programs, user.program->name, strlen(user.program->name)))
            note_user(profile, &user, ", which ran too briefly to be measured");
    }
    ct_note_nameless_files(profile, collector);
}

static void note_if_unseen(comptrace_snapshot *profile, const struct ct_program *program,
                           struct ct_attribution found)
{
    const struct ct_codec_user user = { .program = program, .found = found };
    if (is_unseen(profile, &user))
        note_user(profile, &user, ", if it was used");
}

static void note_sighting(comptrace_snapshot *profile, const struct ct_sighting *seen,
                          struct ct_arena *arena)
{
    const struct ct_program *program = seen->program;
    struct ct_code_file *file = seen->file;
    if (program->code) {
        struct ct_codec_user user = as_compressor(program);
        if (is_unseen(profile, &user))
            note_user(profile, &user, "");
        return;
    }
    struct ct_binary binary = { 0 };
    if (!ct_code_file_is_intact(file) || !ct_read_binary(file->fd, &binary) ||
        binary.has_comptrace_archive)
        return;
    struct ct_list codes = ct_find_language_codecs(arena, &file->bytes, &file->go);
    for (size_t i = 0; i < codes.count; i++) {
        const struct ct_codec_code *code = codes.items[i];
        note_if_unseen(profile, program,
                       (struct ct_attribution){ .codec = code->codec,
                                                .implementation = code->implementation,
                                                .file = file,
                                                .reach = CT_OUT_OF_REACH });
    }
    /* The library's own search tells whether it had names to go by. */
    binary.path = file->module.public.path;
    uint64_t codecs = binary.provides ? binary.provides : codes.count ? 0 : binary.has_constants;
    if (codecs && !binary.provides)
        ct_read_named_copies(arena, file->fd, "", strcmp(binary.path, program->path) == 0, &binary);
    bool has_names = binary.provides || binary.named_copies.count || binary.has_symbol_table;
    for (size_t row = 0; row < CT_CODEC_ROWS && !(has_names && program->has_comptrace); row++)
        if (codecs >> row & 1)
            note_if_unseen(
                profile, program,
                (struct ct_attribution){ .codec = ct_codec_names[row],
                                         .file = file,
                                         .reach = has_names ? CT_WITHIN_REACH : CT_LACKS_NAMES });
}

static void note_sighted(const struct ct_lookout *lookout, comptrace_snapshot *profile,
                         struct ct_arena *arena)
{
    size_t notes_before = profile->notes.count;
    for (size_t i = 0; i < lookout->descendants.sightings.count; i++) {
        const struct ct_sighting *seen = lookout->descendants.sightings.items[i];
        if (seen->program->path)
            note_sighting(profile, seen, arena);
    }
    if (profile->notes.count > notes_before)
        ct_add_note(profile, "The CPU time of what was not seen is unknown, because %s",
                    lookout->refusal);
}

void ct_lookout_finish(struct ct_lookout *lookout, comptrace_snapshot *profile)
{
    struct ct_arena arena = { 0 };
    if (profile && lookout->refusal)
        note_sighted(lookout, profile, &arena);
    else if (profile)
        note_scanned(lookout, profile, &arena);
    ct_arena_free(&arena);
    ct_symbolizer_free(&lookout->symbolizer);
    ct_descendants_free(&lookout->descendants);
    ct_collector_free(&lookout->collector);
    free(lookout->refusal);
}
