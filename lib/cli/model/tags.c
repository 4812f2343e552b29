#include "cli/model/tags.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"
#include "cli/support/strings.h"

void ct_apply_tags(const struct ct_tags *tags, comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < tags->count; i++) {
        size_t length = strcspn(tags->pairs[i], "=");
        char *key = ct_check_alloc(strndup(tags->pairs[i], length));
        ct_snapshot_add_tag(snapshot, key, tags->pairs[i] + length + 1);
        free(key);
    }
}

void ct_label_with_tags(comptrace_snapshot *snapshot)
{
    size_t count = snapshot->tags.count;
    struct comptrace_label *tags = ct_alloc(&snapshot->arena, count * sizeof *tags);
    for (size_t i = 0; i < count; i++) {
        const struct ct_setting *tag = snapshot->tags.items[i];
        char *key = ct_asprintf(CT_TAG_AS_LABEL "%s", tag->name);
        tags[i] = (struct comptrace_label){ ct_copy_string(&snapshot->arena, key), tag->value };
        free(key);
    }
    for (size_t i = 0; count && i < snapshot->sites.count; i++) {
        struct comptrace_site *site = snapshot->sites.items[i];
        struct comptrace_label *labels =
            ct_alloc(&snapshot->arena, (count + site->label_count) * sizeof *labels);
        for (size_t k = 0; k < count + site->label_count; k++)
            labels[k] = k < count ? tags[k] : site->labels[k - count];
        site->labels = labels;
        site->label_count += count;
    }
}
