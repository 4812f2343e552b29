#include "cli/input/recorded_profile.h"

#include <string.h>

#include "cli/formats/recording/reader.h"
#include "cli/model/copy_sites.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

/* A recording that was cut off lacks its final sites and totals, so its calls are counted too. */
struct counted_calls {
    comptrace_snapshot *snapshot; /* holds only totals */
    struct ct_groups by_site_id;
};

static void count_call(struct counted_calls *counted, const struct ct_recorded_call *call)
{
    const struct comptrace_total total = { .codec = ct_codec_info(call->codec)->name,
                                           .direction = call->direction,
                                           .calls = 1,
                                           .errors = (call->flags & COMPTRACE_FAILED) != 0,
                                           .uncompressed_bytes = call->uncompressed_bytes,
                                           .compressed_bytes = call->compressed_bytes };
    ct_snapshot_add_total(counted->snapshot, &total);
    struct ct_site one_call = {
        .public.id = call->site_id,
        .figures.samples = 1,
        .figures.sums = { [CT_SUM_CALLS] = 1,
                          [CT_SUM_UNCOMPRESSED] = (double)call->uncompressed_bytes,
                          [CT_SUM_COMPRESSED] = (double)call->compressed_bytes,
                          [CT_SUM_TIME] = (double)call->time_ns,
                          [CT_SUM_CPU] = (double)call->cpu_ns },
    };
    double *sums = one_call.figures.sums;
    memcpy(&sums[CT_SUM_SAMPLED], sums, CT_ESTIMATES * sizeof *sums);
    ct_check_alloc(ct_groups_add(&counted->by_site_id, &call->site_id, sizeof call->site_id,
                                 &one_call, CT_ADD_SUMS));
}

static void add_counted_sites(comptrace_snapshot *profile, struct ct_recording *recording,
                              const struct counted_calls *counted)
{
    for (size_t i = 0; i < counted->by_site_id.list.count; i++) {
        const struct ct_site *calls = counted->by_site_id.list.items[i];
        const struct ct_site *named = ct_recording_site(recording, calls->public.id);
        if (!named)
            continue;
        struct ct_site site = *named;
        site.figures = calls->figures;
        site.lacks_sampled_sums = false;
        ct_copy_site(profile, &site, CT_ADD_SUMS);
    }
}

/* A site that a full table gave up has no samples left: they are in the overflow site. */
static void add_final_sites(comptrace_snapshot *profile, const comptrace_snapshot *named)
{
    for (size_t i = 0; i < named->sites.count; i++) {
        const struct ct_site *site = named->sites.items[i];
        if (site->figures.samples)
            ct_copy_site(profile, site, CT_ADD_SUMS);
    }
}

/* The recording has been read to its end. Its last metadata becomes the profile. */
static comptrace_snapshot *build_profile(struct ct_recording *recording,
                                         const struct counted_calls *counted)
{
    comptrace_snapshot *profile = recording->meta;
    recording->meta = NULL;
    if (recording->has_end) {
        add_final_sites(profile, recording->named);
    } else {
        add_counted_sites(profile, recording, counted);
        ct_snapshot_add_note(profile,
                             "The recording was cut off, so this has only the calls that it kept.");
    }
    if (!profile->totals.count)
        for (size_t i = 0; i < counted->snapshot->totals.count; i++)
            ct_snapshot_add_total(profile, counted->snapshot->totals.items[i]);
    if (!ct_snapshot_finish(profile))
        ct_out_of_memory();
    return profile;
}

comptrace_snapshot *ct_profile_of_recording(const char *path)
{
    struct counted_calls counted = { .snapshot = ct_check_alloc(ct_snapshot_new()) };
    counted.by_site_id = (struct ct_groups){ .arena = &counted.snapshot->arena,
                                             .group_size = sizeof(struct ct_site) };
    struct ct_recording recording;
    if (ct_recording_open(&recording, fopen(path, "rbe")))
        while (ct_recording_next_call(&recording))
            count_call(&counted, &recording.call);

    comptrace_snapshot *profile = NULL;
    if (recording.cause[0])
        ct_error("%s: %s", path, recording.cause);
    else if (!recording.meta)
        ct_error("%s: the recording was cut off before its first record", path);
    else
        profile = build_profile(&recording, &counted);
    ct_snapshot_free(counted.snapshot);
    ct_recording_close(&recording);
    return profile;
}
