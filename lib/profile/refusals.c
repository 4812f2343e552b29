#include "profile/refusals.h"

#include "base/hash.h"
#include "profile/profile.h"

static uint64_t id_of(const struct ct_refused_copy *copy)
{
    return ct_hash(copy, sizeof *copy, 0) | 1;
}

void ct_refusals_add(struct ct_profile *profile, unsigned codec, unsigned refusal, const char *file)
{
    struct ct_refused_copy copy = { .codec = (uint8_t)codec, .refusal = (uint8_t)refusal };
    struct ct_text text = ct_text_over(copy.file, sizeof copy.file);
    ct_text_add(&text, file);
    for (size_t i = 0; i < CT_REFUSAL_SLOTS; i++) {
        struct ct_refusal_slot *slot = &profile->header->refusals[i];
        uint64_t held = 0;
        /* Writing the same again completes what a killed writer began. */
        if (atomic_compare_exchange_strong(&slot->id, &held, id_of(&copy)) ||
            held == id_of(&copy)) {
            ct_words_store(slot->words, &copy, sizeof copy);
            return;
        }
    }
    if (refusal <= CT_MAY_BE_INLINED)
        ct_profile_note(profile, codec, CT_NOTE_MORE_REFUSALS);
}

bool ct_refusals_read(const struct ct_profile *profile, size_t slot, struct ct_refused_copy *copy)
{
    ct_words_load(copy, profile->header->refusals[slot].words, sizeof *copy);
    return id_of(copy) == CT_LOAD(profile->header->refusals[slot].id) &&
           !copy->file[sizeof copy->file - 1];
}
