/*
 * A live file that is written to and read while someone scribbles on it. The input is a list of
 * steps, because most of a mapping is empty and a key's hash would stop plain mutations.
 */
#include "fuzz.h"

#include "cli/input/live_files.h"
#include "profile/live.h"
#include "profile/modules.h"
#include "profile/profile.h"
#include "profile/ring.h"
#include "profile/totals.h"

struct step {
    uint8_t kind, part, length;
    uint8_t offset[2];
    uint8_t bytes[27];
};

static void scribble(struct ct_profile *profile, const struct step *step)
{
    const struct ct_slot_table *modules = &profile->modules, *sites = &profile->sites;
    void *const parts[] = { profile->header,
                            profile->ring,
                            profile->stripes,
                            profile->overflow,
                            modules->index,
                            modules->classes[CT_ORDINARY_SLOT].start,
                            modules->classes[CT_LARGE_SLOT].start,
                            sites->index,
                            sites->classes[CT_ORDINARY_SLOT].start,
                            sites->classes[CT_LARGE_SLOT].start,
                            profile->evicted_sites };
    size_t start = (size_t)((char *)parts[step->part % CT_COUNT(parts)] - (char *)profile->header) +
                   (size_t)(step->offset[0] << 8 | step->offset[1]) % 8192;
    size_t length = step->length % sizeof step->bytes;
    if (start + length <= profile->size)
        memcpy((char *)profile->header + start, step->bytes, length);
}

/* A key of any bytes with a valid hash, as a hostile writer could store. */
static void add_sample(struct ct_profile *profile, const struct step *step)
{
    char text[COMPTRACE_LABEL_BYTES] = { 0 };
    memcpy(text, step->bytes + step->length % 16, 11);
    struct ct_module_name name = {
        "", text, step->bytes, step->length % 8, { step->length % 8 ? 0 : step->length, 0 }
    };
    uint64_t frames[] = { ct_frame_pack(ct_modules_add(profile, &name), step->offset[0]), 0 };
    memcpy(&frames[1], step->bytes + 16, sizeof frames[1]);
    struct ct_site_key key = { .program = text, .labels = text, .frames = frames };
    memcpy(&key.head, step->bytes, offsetof(struct ct_site_head, reserved));
    key.head.codec %= CT_CODEC_LIMIT;
    key.head.direction %= CT_DIRECTIONS;
    key.head.labels_size %= COMPTRACE_LABEL_BYTES + 1;
    key.head.depth %= CT_COUNT(frames) + 1;
    key.head.modules_hash = key.head.depth ? ct_chain_module(0, ct_module_id(&name)) : 0;
    if (ct_codec_name_is_valid(text))
        ct_profile_add_codec(profile, text);
    struct ct_figures figures = { frames[1] >> step->part % 64,
                                  step->offset[1],
                                  { step->offset[0], step->bytes[0] },
                                  .failed = step->part & 1,
                                  .frame_size = step->length };
    struct ct_totals *totals =
        &ct_profile_pick_stripe(profile)->totals[key.head.codec][key.head.direction];
    CT_ADD(totals->calls, 1);
    CT_ADD(totals->errors, figures.failed);
    CT_ADD(totals->uncompressed_bytes, figures.uncompressed);
    CT_ADD(totals->compressed_bytes, figures.compressed);
    struct ct_sample_waste waste = { .kinds = step->length % (1U << CT_WASTES),
                                     .signature = step->length,
                                     .wasted_ns = { 1000000, 1000000, 1000000, 1000000, 1000000,
                                                    1000000 } };
    struct ct_site_status site = ct_sites_add(
        profile, &key,
        &(struct ct_weighted_sample){ &figures, &waste, 1 + step->length, true, step->part });
    ct_modules_keep(profile, frames, key.head.depth, site.cost);
    ct_sites_link(profile, site.id, ct_slot_id(&profile->sites, step->part));
    ct_ring_add(profile, &(struct comptrace_record){ 0 });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ct_profile profile;
    void *mapping = memset(aligned_alloc(64, CT_SMALLEST_PROFILE), 0, CT_SMALLEST_PROFILE);
    ct_profile_format(&profile, mapping, CT_SMALLEST_PROFILE, NULL, 0);
    for (struct step step; size >= sizeof step; data += sizeof step, size -= sizeof step) {
        memcpy(&step, data, sizeof step);
        if (step.kind == UINT8_MAX)
            ct_profile_reset(&profile);
        else if (step.kind % 2)
            add_sample(&profile, &step);
        else
            scribble(&profile, &step);
    }
    struct ct_live_result result = ct_live_check(profile.header, profile.size);
    REQUIRE(!result.error || result.cause);

    uint64_t cursor = 0, missed = 0;
    struct comptrace_record record;
    for (size_t count = 0; ct_ring_next(&profile, &cursor, &record, &missed); count++)
        REQUIRE(count < profile.ring_count);
    comptrace_snapshot *snapshot = ct_load_mapping(&profile);
    check_outputs(snapshot);
    ct_snapshot_free(snapshot);
    free(mapping);
    return 0;
}
