#include "profile/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/os.h"
#include "profile/sites.h"
#include "profile/totals.h"

void ct_profile_format(struct ct_profile *profile, void *mapping, size_t size,
                       const uint64_t *options, size_t option_count)
{
    ct_profile_lay_out(profile, mapping, size);
    struct ct_header *header = profile->header;
    memcpy(header->magic, CT_LIVE_MAGIC, sizeof header->magic);
    header->version = CT_LIVE_VERSION;
    header->size = size;
    header->has_cpu_table = profile->cpu_table != NULL;
    CT_STORE(header->start_unix_ns, ct_round_start_time(ct_unix_ns()));
    ct_words_store(header->options, options, option_count * sizeof *options);
}

int ct_profile_create(struct ct_profile *profile, size_t size, const uint64_t *options,
                      size_t option_count)
{
    void *mapping = ct_map_private(size);
    if (!mapping)
        return -ENOMEM;
    ct_profile_format(profile, mapping, size, options, option_count);
    return 0;
}

void ct_profile_close(struct ct_profile *profile)
{
    munmap(profile->header, profile->size);
    profile->header = NULL;
}

void ct_profile_options(const struct ct_profile *profile, uint64_t *options, size_t count)
{
    ct_words_load(options, profile->header->options, count * sizeof *options);
}

void ct_profile_current_options(const struct ct_profile *profile,
                                uint64_t values[CT_SHARED_OPTIONS])
{
    /* A program may read the period and set it again later, so it is never one of the ramp's. */
    const uint64_t before_any_sample = 4000000;
    uint64_t target = CT_LOAD(profile->header->budget.target_period);
    ct_profile_options(profile, values, CT_SHARED_OPTIONS);
    ct_options_resolve(values);
    if (values[CT_PERIOD] == CT_AUTOMATIC_PERIOD)
        values[CT_PERIOD] = ct_option_allows(CT_PERIOD, target) ? target : before_any_sample;
}

/* Release: a thread that sees the new epoch also sees what changed. */
static void begin_epoch(struct ct_profile *profile)
{
    atomic_fetch_add_explicit(&profile->header->epoch, 1, memory_order_release);
}

void ct_profile_set_option(struct ct_profile *profile, size_t option, uint64_t value)
{
    CT_STORE(profile->header->options[option], value);
    begin_epoch(profile);
}

void ct_profile_reset(struct ct_profile *profile)
{
    ct_sites_clear(profile);
    ct_slots_clear(&profile->modules);
    ct_budget_restart(&profile->header->budget);
    ct_totals_clear(profile);
    CT_STORE(profile->header->warmup_calls, 0);
    CT_STORE(profile->header->start_unix_ns, ct_round_start_time(ct_unix_ns()));
    begin_epoch(profile);
}

int ct_profile_add_codec(struct ct_profile *profile, const char *name)
{
    const struct ct_codec_info *built_in = ct_codec_named(name);
    if (built_in)
        return (int)built_in->number;

    size_t length = strlen(name);
    uint64_t hash = ct_hash(name, length, 0) | 1;
    for (int codec = CT_FIRST_CUSTOM_CODEC; codec <= CT_LAST_CUSTOM_CODEC; codec++) {
        struct ct_codec_slot *slot = &profile->header->codecs[codec];
        uint64_t held = CT_LOAD(slot->name_hash);
        if (!held && atomic_compare_exchange_strong(&slot->name_hash, &held, hash))
            held = hash;
        if (held != hash)
            continue;
        /* Whoever claimed the slot may have died before it wrote the name. */
        if (!CT_LOAD(slot->name[(length - 1) / 8]))
            ct_words_store(slot->name, name, length);
        return codec;
    }
    return -ENOSPC;
}

CT_HOT bool ct_profile_codec_name(const struct ct_profile *profile, unsigned codec,
                                  char name[CT_CODEC_NAME_SIZE])
{
    const struct ct_codec_info *info = ct_codec_info(codec);
    if (!ct_codec_is_custom(info->number)) {
        strncpy(name, info->name, CT_CODEC_NAME_SIZE - 1);
        name[CT_CODEC_NAME_SIZE - 1] = '\0';
        return true;
    }
    name[0] = '\0';
    if (ct_codec_is_custom(codec))
        ct_words_load(name, profile->header->codecs[codec].name, CT_CODEC_NAME_SIZE);
    name[CT_CODEC_NAME_SIZE - 1] = '\0';
    return ct_codec_name_is_valid(name);
}

CT_HOT void ct_profile_add_version(struct ct_profile *profile, unsigned codec, uint32_t version)
{
    for (size_t i = 0; i < CT_VERSION_SLOTS; i++) {
        _Atomic uint32_t *slot = &profile->header->codecs[codec].versions[i];
        uint32_t held = CT_LOAD(*slot);
        if ((!held && atomic_compare_exchange_strong(slot, &held, version)) || held == version)
            return;
    }
}

void ct_profile_note(struct ct_profile *profile, unsigned codec, enum ct_note note)
{
    struct ct_header *header = profile->header;
    ct_word *notes = codec == CT_ANY_CODEC ? &header->notes : &header->codecs[codec].notes;
    if (!(CT_LOAD(*notes) & note))
        atomic_fetch_or_explicit(notes, note, memory_order_relaxed);
}
