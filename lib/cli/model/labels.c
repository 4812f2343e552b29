#include "cli/model/labels.h"

#include <string.h>

#include "config/options.h"

const char *ct_site_label(const struct comptrace_site *site, const char *key)
{
    for (size_t i = 0; i < site->label_count; i++)
        if (strcmp(key, site->labels[i].key) == 0)
            return site->labels[i].value;
    return NULL;
}

const char *ct_site_thread(const struct comptrace_site *site)
{
    return ct_site_label(site, CT_THREAD_LABEL);
}

bool ct_lacks_label(const comptrace_snapshot *snapshot, const char *key, bool is_prefix)
{
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        const struct comptrace_site *site = snapshot->sites.items[i];
        for (size_t k = 0; k < site->label_count; k++)
            if (strncmp(site->labels[k].key, key, strlen(key) + !is_prefix) == 0)
                return false;
    }
    return snapshot->sites.count;
}

bool ct_lacks_thread_names(const comptrace_snapshot *snapshot)
{
    return ct_lacks_label(snapshot, CT_THREAD_LABEL, false);
}
