#include "cli/model/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "base/thread_name.h"
#include "cli/model/frame_names.h"
#include "cli/model/labels.h"
#include "cli/support/memory.h"

void ct_filter_add(struct ct_filter *filter, enum ct_criterion criterion, const char *value)
{
    ct_append(&filter->arena, &filter->values[criterion], value);
}

void ct_filter_free(struct ct_filter *filter)
{
    ct_arena_free(&filter->arena);
}

/* `wanted` is KEY or KEY=VALUE. */
static bool has_label(const struct comptrace_site *site, const char *wanted)
{
    for (size_t i = 0; i < site->label_count; i++) {
        size_t length = strlen(site->labels[i].key);
        if (strncmp(wanted, site->labels[i].key, length) == 0 &&
            (!wanted[length] ||
             (wanted[length] == '=' && strcmp(wanted + length + 1, site->labels[i].value) == 0)))
            return true;
    }
    return false;
}

static bool has_function(const struct comptrace_site *site, const char *wanted)
{
    char buffer[CT_FRAME_NAME_SIZE];
    for (size_t i = 0; i < site->depth; i++)
        if (strstr(ct_frame_name(site->stack[i], buffer), wanted))
            return true;
    return false;
}

static bool has_file(const struct comptrace_site *site, const char *wanted)
{
    for (size_t i = 0; i < site->depth; i++)
        if (site->stack[i]->file && strstr(site->stack[i]->file, wanted))
            return true;
    return false;
}

/* `wanted` is a pattern, or a name as reports show it, or as the program gave it. */
static bool has_thread(const struct comptrace_site *site, const char *wanted)
{
    const char *name = ct_site_thread(site);
    char folded[CT_THREAD_NAME_SIZE];
    struct ct_text text = ct_text_over(folded, sizeof folded);
    ct_text_add(&text, wanted);
    ct_fold_thread_name(folded);
    return name && (strcmp(name, wanted) == 0 || strcmp(name, folded) == 0 ||
                    fnmatch(wanted, name, 0) == 0);
}

static bool matches(const struct comptrace_site *site, enum ct_criterion criterion,
                    const char *wanted)
{
    if (criterion == CT_BY_THREAD)
        return has_thread(site, wanted);
    if (criterion == CT_BY_FILE)
        return has_file(site, wanted);
    if (criterion == CT_BY_LABEL)
        return has_label(site, wanted);
    if (criterion == CT_BY_FUNCTION)
        return has_function(site, wanted);
    const char *const properties[] = { site->codec, ct_direction_names[site->direction],
                                       site->program };
    return strcmp(properties[criterion], wanted) == 0;
}

/* Checks only the criteria before `end`. */
static bool passes(const struct ct_filter *filter, const struct comptrace_site *site,
                   enum ct_criterion end)
{
    for (enum ct_criterion criterion = 0; criterion < end; criterion++) {
        const struct ct_list *values = &filter->values[criterion];
        bool any = !values->count;
        for (size_t i = 0; i < values->count && !any; i++)
            any = matches(site, criterion, values->items[i]);
        if (!any)
            return false;
    }
    return true;
}

void ct_filter_apply(const struct ct_filter *filter, comptrace_snapshot *snapshot)
{
    if (filter->values[CT_BY_THREAD].count && ct_lacks_thread_names(snapshot))
        ct_snapshot_add_note(snapshot, CT_NO_THREAD_NAMES);
    struct ct_list *totals = &snapshot->totals, *sites = &snapshot->sites;
    size_t all_totals = totals->count, all_sites = sites->count, sites_of_kept_totals = 0;
    totals->count = sites->count = 0;
    for (size_t i = 0; i < all_totals; i++) {
        const struct comptrace_total *total = totals->items[i];
        if (passes(filter,
                   &(struct comptrace_site){ .codec = total->codec, .direction = total->direction },
                   CT_CRITERIA_OF_TOTALS))
            totals->items[totals->count++] = totals->items[i];
    }
    for (size_t i = 0; i < all_sites; i++) {
        sites_of_kept_totals += passes(filter, sites->items[i], CT_CRITERIA_OF_TOTALS);
        if (passes(filter, sites->items[i], CT_CRITERIA))
            sites->items[sites->count++] = sites->items[i];
    }
    snapshot->is_filtered |= sites->count < sites_of_kept_totals;
    if (all_totals && !totals->count)
        ct_snapshot_add_note(snapshot, "The profile has calls, but none matches the filter.");
    else if (!all_totals && all_sites && !sites->count)
        ct_snapshot_add_note(snapshot, "The profile has sites, but none matches the filter.");
}
