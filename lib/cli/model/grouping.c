#include "cli/model/grouping.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/model/labels.h"
#include "cli/model/tags.h"
#include "cli/support/memory.h"
#include "export/frame_text.h"
#include "snapshot/function_name.h"
#include "snapshot/title.h"

enum { VALUE_SIZE = 4096 };

enum key {
    CALLER,
    CODEC,
    DIRECTION,
    PROGRAM,
    PROCESS,
    THREAD,
    FUNCTION,
    SOURCE_FILE,
    LINE,
    LEVEL,
    SIZE,
    LABEL,
    TAG
};
const char *const ct_group_key_names[] = { "caller", "codec",    "direction", "program", "process",
                                           "thread", "function", "file",      "line",    "level",
                                           "size",   "label",    "tag",       NULL };

struct grouper {
    comptrace_snapshot *snapshot;
    const struct ct_grouping *grouping;
    struct ct_places places;
    struct ct_groups rows;
};

/* An enum key, or -1. */
static int key_of(const char *name)
{
    int key = ct_word_index(ct_group_key_names, name, strcspn(name, ":"));
    return key == LABEL || key == TAG || !strchr(name, ':') ? key : -1;
}

bool ct_is_group_key(const char *name)
{
    return key_of(name) >= 0;
}

bool ct_groups_by_tag(const struct ct_grouping *grouping)
{
    for (size_t k = 0; k < grouping->count; k++)
        if (key_of(grouping->keys[k]) == TAG)
            return true;
    return false;
}

const char *ct_explain_missing_key(const comptrace_snapshot *snapshot, const char *name)
{
    switch (key_of(name)) {
    case THREAD:
        return ct_lacks_thread_names(snapshot) ? CT_NO_THREAD_NAMES : NULL;
    case PROCESS:
        return ct_lacks_label(snapshot, CT_PID_LABEL, false)
                   ? "The processes of one program are added up. To tell them apart, profile with "
                     "`--processes on`, or with COMPTRACE_PROCESSES=on."
                   : NULL;
    case TAG:
        return ct_lacks_label(snapshot, strchr(name, ':') ? name : CT_TAG_AS_LABEL,
                              !strchr(name, ':'))
                   ? "No profile has such a tag. Tags are given with `--tag KEY=VALUE`; for what "
                     "the program sets itself, group by `label`."
                   : NULL;
    default:
        return NULL;
    }
}

/* A site's time is not kept by size, so the whole site goes by its median call. */
static void describe_size(struct ct_text *text, const struct comptrace_site *site)
{
    double calls = 0;
    for (size_t bucket = 0; bucket < COMPTRACE_SIZE_BUCKETS; bucket++)
        calls += site->call_sizes[bucket];
    size_t median = 0;
    for (double below = 0;
         median < COMPTRACE_SIZE_BUCKETS - 1 && (below += site->call_sizes[median]) < calls / 2;)
        median++;
    if (calls <= 0)
        return;
    ct_text_add(text, median < COMPTRACE_SIZE_BUCKETS - 1 ? "under " : "from ");
    ct_format_bytes(text, (double)(UINT64_C(1) << CT_MIN(median, COMPTRACE_SIZE_BUCKETS - 2)));
}

static void describe_labels(struct ct_text *text, const struct comptrace_site *site, enum key key)
{
    for (size_t i = 0; i < site->label_count; i++) {
        if (ct_starts_with(site->labels[i].key, CT_TAG_AS_LABEL) != (key == TAG))
            continue;
        ct_text_add(text, text->length ? " " : "");
        ct_text_add(text, site->labels[i].key + (key == TAG ? strlen(CT_TAG_AS_LABEL) : 0));
        ct_text_add(text, "=");
        ct_text_add(text, site->labels[i].value);
    }
}

static void describe_process(struct ct_text *text, const struct comptrace_site *site)
{
    const char *pid = ct_site_label(site, CT_PID_LABEL);
    ct_text_add(text, site->program);
    ct_text_add(text, pid ? " " : "");
    ct_text_add(text, pid ? pid : "");
}

static void describe_caller(struct ct_text *text, const struct ct_places *places,
                            const struct comptrace_frame *title)
{
    ct_add_frame_name(text, title);
    ct_frame_place_after_name(text, places, title, VALUE_SIZE);
}

static void describe_title(struct ct_text *text, const struct ct_places *places,
                           const struct comptrace_site *site, enum key key)
{
    const struct comptrace_frame *title = ct_site_title(site).frame;
    if (!title)
        return;
    if (key == CALLER && title->function)
        describe_caller(text, places, title);
    else if (key == FUNCTION || key == CALLER)
        ct_frame_label(text, places, title);
    else if (key == LINE && title->file)
        ct_frame_place(text, places, title, VALUE_SIZE);
    else if (title->file)
        ct_text_add(text, ct_short_path(places, title));
    else if (key == LINE)
        ct_frame_address(text, title);
    else if (title->module)
        ct_text_add(text, ct_base_name(title->module->path));
}

/* Equal values have equal pointers, so the pointers can serve as a group's key. */
static const char *value_of(struct grouper *grouper, const struct comptrace_site *site,
                            const char *name)
{
    char buffer[VALUE_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    const char *colon = strchr(name, ':');
    int key = key_of(name);
    switch (key) {
    case CODEC:
        return site->codec;
    case DIRECTION:
        return ct_direction_names[site->direction];
    case PROGRAM:
        return site->program;
    case PROCESS:
        describe_process(&text, site);
        break;
    case THREAD:
        return ct_site_thread(site);
    case CALLER:
    case FUNCTION:
    case SOURCE_FILE:
    case LINE:
        describe_title(&text, &grouper->places, site, (enum key)key);
        break;
    case LEVEL:
        /* A level means nothing without its codec. */
        ct_algorithm_name(buffer, site->codec, site->level, 0);
        break;
    case SIZE:
        describe_size(&text, site);
        break;
    default:
        if (colon)
            return ct_site_label(site, key == TAG ? name : colon + 1);
        describe_labels(&text, site, (enum key)key);
    }
    return *buffer ? ct_snapshot_string(grouper->snapshot, buffer) : NULL;
}

/* `site` is all of a summary's row, or one stack of a row of streams. */
static void add_part(struct grouper *grouper, const struct ct_group *part,
                     const struct ct_site *site)
{
    const struct ct_grouping *grouping = grouper->grouping;
    struct ct_groups *rows = &grouper->rows;
    const char *values[CT_GROUP_KEY_LIMIT] = { 0 };
    for (size_t k = 0; k < grouping->count; k++) {
        /* The stacks of a stream stay together, as in the report, so that it has a ratio. */
        int key = key_of(grouping->keys[k]);
        bool is_by_stack =
            key == CALLER || key == FUNCTION || key == SOURCE_FILE || key == LINE || key == SIZE;
        const struct ct_site *described = is_by_stack ? &part->sum : site;
        values[k] = value_of(grouper, &described->public, grouping->keys[k]);
    }
    size_t count_before = rows->list.count;
    struct ct_grouping_row *row =
        ct_check_alloc(ct_groups_add(rows, values, sizeof values, site, CT_ADD_SUMS));
    bool is_new = rows->list.count > count_before;
    row->group.exact = part->exact && (is_new || row->group.exact);
    memcpy(row->values, values, sizeof values);
}

struct ct_list ct_group_sites(comptrace_snapshot *snapshot, const struct ct_grouping *grouping)
{
    struct ct_summary summary;
    if (!ct_summarise(&summary, snapshot))
        ct_out_of_memory();
    struct grouper grouper = { snapshot,
                               grouping,
                               ct_find_places(&summary.arena, snapshot),
                               { .arena = &snapshot->arena,
                                 .group_size = sizeof(struct ct_grouping_row) } };
    for (size_t i = 0; i < summary.rows.count; i++) {
        const struct ct_group *part = summary.rows.items[i];
        if (!part->stacks.count)
            add_part(&grouper, part, &part->sum);
        for (size_t k = 0; k < part->stacks.count; k++)
            add_part(&grouper, part, part->stacks.items[k]);
    }
    ct_groups_finish(&grouper.rows);
    ct_arena_free(&summary.arena);
    return grouper.rows.list;
}
