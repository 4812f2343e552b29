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

bool ct_lacks_thread_names(const comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->sites.count; i++)
        if (ct_site_thread(snapshot->sites.items[i]))
            return false;
    return snapshot->sites.count;
}
