#include "snapshot/answer.h"

#include <string.h>

#include "base/compiler.h"
#include "base/hash.h"
#include "snapshot/function_name.h"
#include "snapshot/title.h"

enum {
    NAME_SIZE = 512,
    LABEL_BITS = 64,
    ENTRY_PROPERTIES =
        CT_SITE_CODEC | CT_SITE_DIRECTION | CT_SITE_LEVEL | CT_SITE_WORKERS | CT_SITE_PROGRAM,
    ENTRY_FLAGS = COMPTRACE_DICTIONARY | COMPTRACE_STREAMED | COMPTRACE_WORKER |
                  COMPTRACE_OVERFLOW | COMPTRACE_SCANNED
};

struct near_frames {
    const struct comptrace_frame *unnamed, *title, *caller;
};

static struct near_frames near_frames_of(const struct comptrace_site *site)
{
    struct ct_title title = ct_site_title(site);
    struct near_frames near = { .title = title.frame };
    for (size_t i = 0; i < title.depth && !near.unnamed; i++)
        if (ct_is_notable_frame(site, title, i))
            near.unnamed = site->stack[i];
    for (size_t i = title.depth + 1; i < site->depth && !near.unnamed && !near.caller; i++) {
        bool recurses = title.frame->function && site->stack[i]->function == title.frame->function;
        if (!recurses && ct_is_notable_frame(site, title, i))
            near.caller = site->stack[i];
    }
    return near;
}

/* Of what a summary shows of the frame, so that no two entries look alike. */
static uint64_t hash_frame(const struct comptrace_frame *frame, bool with_line)
{
    if (!frame || !frame->function)
        return (uintptr_t)frame;
    char buffer[NAME_SIZE];
    struct ct_text name = ct_text_over(buffer, sizeof buffer);
    ct_add_frame_name(&name, frame);
    uint64_t hash = ct_hash(buffer, name.length, 0);
    return with_line ? ct_mix2(ct_mix2(hash, (uintptr_t)frame->file), frame->line) : hash;
}

static bool has_label(const struct comptrace_site *site, struct comptrace_label label)
{
    for (size_t i = 0; i < site->label_count; i++)
        if (site->labels[i].key == label.key)
            return site->labels[i].value == label.value;
    return false;
}

static struct ct_answer_entry *add_row(struct ct_groups *entries, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    struct near_frames near = near_frames_of(site);
    const struct {
        struct ct_site_identity identity;
        uint64_t flags, frames[3];
    } key = { ct_site_identity(&row->sum, ENTRY_PROPERTIES),
              site->flags & ENTRY_FLAGS,
              { hash_frame(near.unnamed, false), hash_frame(near.title, true),
                hash_frame(near.caller, false) } };
    struct ct_answer_entry *entry =
        ct_groups_add(entries, &key, sizeof key, &row->sum, CT_ADD_SUMS);
    if (!entry)
        return NULL;
    if (!entry->rows.count) {
        entry->unnamed = near.unnamed;
        entry->title = near.title;
        entry->caller = near.caller;
        entry->title_hash = key.frames[1];
        entry->shared_labels = UINT64_MAX;
        entry->group.exact = true;
        entry->group.first_site = row->first_site;
    }
    const struct comptrace_site *first = &entry->group.sum.public;
    for (size_t i = 0; i < CT_MIN(first->label_count, LABEL_BITS); i++)
        if (!has_label(site, first->labels[i]))
            entry->shared_labels &= ~(UINT64_C(1) << i);
    entry->group.exact &= row->exact;
    ct_list_push(entries->arena, &entry->rows, (void *)row);
    return entry;
}

static struct ct_finding *finding_like(const struct ct_list *findings,
                                       const struct ct_finding *other)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct ct_finding *finding = findings->items[i];
        if (finding->row == other->row && finding->kind == other->kind)
            return finding;
    }
    return NULL;
}

/* Waste that is plain in one row can drown in the sum of its entry. It stays a finding. */
static void add_findings_of_rows(struct ct_answer *answer, struct ct_summary *summary,
                                 struct ct_answer_entry *const *entry_by_rank)
{
    struct ct_list of_rows = ct_find_waste(summary, &summary->rows), drowned = { 0 };
    for (size_t i = 0; i < of_rows.count; i++) {
        struct ct_finding *finding = of_rows.items[i];
        finding->row = &entry_by_rank[finding->row->rank]->group;
        if (finding_like(&answer->findings, finding))
            continue;
        struct ct_finding *sum = finding_like(&drowned, finding);
        if (!sum) {
            ct_list_push(&summary->arena, &drowned, finding);
            continue;
        }
        double error = sum->wasted_ns.standard_error, other = finding->wasted_ns.standard_error;
        sum->wasted_ns.value += finding->wasted_ns.value;
        sum->wasted_ns.standard_error = ct_sqrt(error * error + other * other);
    }
    for (size_t i = 0; i < answer->findings.count; i++)
        answer->has_spread_waste |= !finding_like(&of_rows, answer->findings.items[i]);
    for (size_t i = 0; i < drowned.count; i++)
        ct_list_push(&summary->arena, &answer->findings, drowned.items[i]);
    ct_list_sort(&summary->arena, &answer->findings, ct_saves_more);
}

struct ct_answer ct_find_answer(struct ct_summary *summary)
{
    struct ct_answer answer = { 0 };
    struct ct_groups entries = { .arena = &summary->arena,
                                 .group_size = sizeof(struct ct_answer_entry) };
    struct ct_answer_entry **entry_by_rank =
        ct_arena_take(&summary->arena, (summary->rows.count + 1) * sizeof(void *));
    for (size_t i = 0; entry_by_rank && i < summary->rows.count; i++)
        entry_by_rank[i + 1] = add_row(&entries, summary->rows.items[i]);
    if (!entry_by_rank || summary->arena.exhausted)
        return answer;
    ct_groups_finish(&entries);
    answer.entries = entries.list;
    for (size_t i = 0; i < entries.list.count; i++)
        ((struct ct_group *)entries.list.items[i])->rank = i + 1;

    answer.findings = ct_find_waste(summary, &answer.entries);
    add_findings_of_rows(&answer, summary, entry_by_rank);
    answer.saving_ns = ct_total_saving(&answer.findings);
    double share = ct_share_of_all_cpu(summary, answer.saving_ns);
    answer.is_worth_fixing =
        answer.findings.count && (share <= 0 || share >= CT_LEAST_WORTHWHILE_SHARE);
    return answer;
}

double ct_share_of_all_cpu(const struct ct_summary *summary, double cpu_ns)
{
    bool has_calls = summary->calls.sum.public.cpu_ns.value > 0;
    if (!summary->cpu_ns || (has_calls && ct_share_of_cpu(summary) <= 0))
        return 0;
    return CT_MIN(cpu_ns / (double)summary->cpu_ns, 1);
}
