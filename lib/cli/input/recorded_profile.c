#include "cli/input/recorded_profile.h"

#include "cli/formats/recording/reader.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

/* A recording that was cut off has no last word on its totals, so they come from its calls. */
static void add_to_totals(comptrace_snapshot *counted, const struct ct_recorded_call *call)
{
    ct_snapshot_add_total(
        counted, &(struct comptrace_total){ ct_codec_info(call->codec)->name, call->direction, 1,
                                            (call->flags & COMPTRACE_FAILED) != 0,
                                            call->uncompressed_bytes, call->compressed_bytes });
}

static void add_to_site(struct ct_arena *arena, struct ct_table *sums, struct ct_list *entries,
                        const struct ct_recorded_call *call)
{
    struct ct_entry *entry = ct_intern(arena, sums, &call->site_id, sizeof call->site_id);
    if (!entry->value) {
        entry->value = ct_alloc(arena, sizeof(struct ct_site_sums));
        ct_append(arena, entries, entry);
    }
    struct ct_site_sums *figures = entry->value;
    const uint64_t amounts[CT_ESTIMATES] = { 1, call->uncompressed_bytes, call->compressed_bytes,
                                             call->time_ns };
    figures->samples++;
    for (size_t i = 0; i < CT_ESTIMATES; i++)
        figures->sums[i] += (double)amounts[i];
}

comptrace_snapshot *ct_profile_of_recording(const char *path)
{
    struct ct_recording recording;
    comptrace_snapshot *counted = ct_check_alloc(ct_snapshot_new()), *profile = NULL;
    struct ct_table sums = { 0 };
    struct ct_list entries = { 0 };
    for (bool is_open = ct_recording_open(&recording, fopen(path, "rbe"));
         is_open && ct_recording_next_call(&recording);) {
        add_to_totals(counted, &recording.call);
        add_to_site(&counted->arena, &sums, &entries, &recording.call);
    }
    if (recording.cause[0] || !recording.meta) {
        ct_error("%s: %s", path,
                 recording.cause[0] ? recording.cause
                                    : "the recording was cut off before its first record");
    } else {
        profile = recording.meta;
        recording.meta = NULL;
        for (size_t i = 0; recording.has_end && i < recording.named->sites.count; i++)
            ct_counterpart(profile, recording.named->sites.items[i])->figures =
                ((const struct ct_site *)recording.named->sites.items[i])->figures;
        for (size_t i = 0; !recording.has_end && i < entries.count; i++) {
            const struct ct_entry *entry = entries.items[i];
            const struct ct_site *site =
                ct_recording_site(&recording, *(const uint64_t *)(const void *)entry->key);
            if (site)
                ct_counterpart(profile, site)->figures = *(const struct ct_site_sums *)entry->value;
        }
        for (size_t i = 0, known = profile->totals.count; !known && i < counted->totals.count; i++)
            ct_snapshot_add_total(profile, counted->totals.items[i]);
        if (!recording.has_end)
            ct_snapshot_add_note(
                profile, "The recording was cut off, so this has only the calls that it kept.");
        ct_check_alloc(ct_snapshot_finish(profile) ? profile : NULL);
    }
    ct_snapshot_free(counted);
    ct_recording_close(&recording);
    return profile;
}
