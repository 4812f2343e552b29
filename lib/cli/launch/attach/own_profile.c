#include "cli/launch/attach/own_profile.h"

#include <stdlib.h>

#include "cli/input/live_files.h"
#include "cli/support/memory.h"
#include "profile/live.h"

static bool read_header(const struct ct_host *host, struct ct_range profile,
                        struct ct_header *header)
{
    return ct_host_read(host, profile.start, header, sizeof *header) &&
           !ct_live_check(header, profile.size).error && header->version == CT_LIVE_VERSION;
}

static struct ct_range find_live_file(const struct ct_host *host)
{
    struct ct_header header;
    for (size_t i = 0; i < host->mappings.count; i++) {
        const struct ct_mapping *mapping = host->mappings.items[i];
        if (mapping->is_shared && mapping->inode && !mapping->offset &&
            read_header(host, mapping->range, &header))
            return mapping->range;
    }
    return (struct ct_range){ 0 };
}

bool ct_find_own_profile(struct ct_host *host, uintptr_t view, struct ct_range *profile)
{
    struct ct_header header;
    if (!ct_host_read(host, view, profile, sizeof *profile))
        *profile = find_live_file(host);
    if (!read_header(host, *profile, &header))
        return ct_host_fail(host, "it has another release of comptrace, whose profile cannot be "
                                  "read from outside. Give it a live file, for `comptrace report`");
    if (CT_LOAD(header.options[CT_ENABLED]))
        return true;
    const struct ct_mapping *mapping = ct_host_mapping_at(host, profile->start);
    if (mapping && mapping->is_shared)
        return ct_host_fail(host,
                            "it has comptrace, switched off. Use `comptrace ctl %s enabled=1`",
                            mapping->path);
    return ct_host_fail(host, "it has comptrace, switched off. Have it call comptrace_enable, or "
                              "start it with COMPTRACE_ENABLED=1");
}

comptrace_snapshot *ct_read_own_profile(const struct ct_host *host, struct ct_range profile)
{
    void *bytes = ct_check_alloc(malloc(profile.size));
    comptrace_snapshot *snapshot = NULL;
    if (ct_host_read(host, profile.start, bytes, profile.size)) {
        struct ct_profile copy = { 0 };
        ct_profile_lay_out(&copy, bytes, profile.size);
        snapshot = ct_load_mapping(&copy);
    }
    free(bytes);
    return snapshot;
}
