#include "profile/statistics.h"

#include <string.h>

#include "base/text.h"
#include "profile/profile.h"
#include "profile/sites.h"
#include "profile/totals.h"

const char *const ct_count_names[] = { "samples", "dropped", "sites", "site_capacity", NULL };
const char *const ct_total_names[] = { "calls", "errors", "uncompressed_bytes", "compressed_bytes",
                                       NULL };

/* `name` is "calls", or "zstd.compress.calls". */
static bool read_total(const struct ct_profile *profile, const char *name, uint64_t *sum)
{
    const char *dot = strrchr(name, '.');
    const char *field_name = dot ? dot + 1 : name;
    int field = ct_word_index(ct_total_names, field_name, strlen(field_name));
    bool found = false;
    *sum = 0;
    for (unsigned cell = 0; field >= 0 && cell < CT_CODEC_LIMIT * CT_DIRECTIONS; cell++) {
        char codec[CT_CODEC_NAME_SIZE], prefix[2 * CT_CODEC_NAME_SIZE];
        if (!ct_profile_codec_name(profile, cell / 2, codec))
            continue;
        struct ct_text text = ct_text_over(prefix, sizeof prefix);
        ct_text_add(&text, codec);
        ct_text_add(&text, ".");
        ct_text_add(&text, ct_direction_names[cell % 2]);
        if (dot && ((size_t)(dot - name) != text.length || memcmp(name, prefix, text.length) != 0))
            continue;
        struct comptrace_total total = ct_profile_total(profile, cell / 2, cell % 2);
        *sum += (uint64_t[]){ total.calls, total.errors, total.uncompressed_bytes,
                              total.compressed_bytes }[field];
        found = true;
    }
    return found;
}

bool ct_read_statistic(const struct ct_profile *profile, const char *name, uint64_t *value)
{
    if (strncmp(name, CT_STATISTIC_PREFIX, strlen(CT_STATISTIC_PREFIX)) != 0)
        return false;
    name += strlen(CT_STATISTIC_PREFIX);
    int index = ct_word_index(ct_count_names, name, strlen(name));
    if (index < 0)
        return read_total(profile, name, value);
    struct ct_site_counts counts = ct_sites_count(profile);
    *value = (uint64_t[]){ counts.samples, counts.dropped, counts.sites,
                           ct_slots_capacity(&profile->sites) }[index];
    return true;
}
