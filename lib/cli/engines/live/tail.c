#include "cli/engines/live/tail.h"

#include <errno.h>

#include "base/clock.h"
#include "cli/formats/sample_json.h"
#include "cli/input/live_files.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/stop_signals.h"
#include "profile/live.h"
#include "profile/ring.h"

#define POLL_NS (CT_NS_PER_SECOND / 20)

/* Our place in one file's ring. */
struct source {
    const struct ct_profile *file;
    comptrace_snapshot *snapshot; /* for the sites; read again when a sample has a new one */
    struct ct_table sites_by_id;  /* in that snapshot's arena */
    bool read_in_this_batch;      /* then an unknown site is gone, and not new */
    uint64_t cursor, end_of_batch;
    size_t left_in_batch;
    bool has_record;
    struct comptrace_record record;
};

struct tail {
    struct ct_live_files live;
    struct source sources[CT_FILES_PER_PATH];
    struct ct_symbolizer *symbolizer;
    uint64_t printed, missed;
};

static void read_sites(struct source *source, struct ct_symbolizer *symbolizer)
{
    ct_snapshot_free(source->snapshot);
    struct ct_list copies = { 0 };
    source->snapshot = ct_symbolized_with_ids(ct_load_mapping(source->file), symbolizer, &copies);
    source->sites_by_id = (struct ct_table){ 0 };
    source->read_in_this_batch = true;
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_copied_site *copy = copies.items[i];
        struct ct_entry *entry = ct_intern(&source->snapshot->arena, &source->sites_by_id,
                                           &copy->original_id, sizeof copy->original_id);
        entry->value = (void *)&copy->site->public;
    }
}

/* Of the source's record. NULL if a full table gave the site up, or has been reset since. */
static const struct comptrace_site *find_site(struct source *source,
                                              struct ct_symbolizer *symbolizer)
{
    uint64_t id = source->record.site_id;
    if (!id)
        return NULL;
    if (!ct_table_find(&source->sites_by_id, &id, sizeof id) && !source->read_in_this_batch)
        read_sites(source, symbolizer);
    const struct ct_entry *entry = ct_table_find(&source->sites_by_id, &id, sizeof id);
    return entry ? entry->value : NULL;
}

static void next_record(struct source *source, uint64_t *missed)
{
    source->has_record = source->left_in_batch-- > 0 && source->cursor != source->end_of_batch &&
                         ct_ring_next(source->file, &source->cursor, &source->record, missed);
    if (ct_live_is_version_1(source->file))
        source->record.flags |= COMPTRACE_CPU_UNKNOWN;
}

/* NULL when the batch is done. */
static struct source *source_of_oldest(struct tail *tail)
{
    struct source *oldest = NULL;
    for (struct source *each = tail->sources; each < tail->sources + tail->live.count; each++)
        if (each->has_record && (!oldest || each->record.unix_ns < oldest->record.unix_ns))
            oldest = each;
    return oldest;
}

/* It stops at the sample that is newest now, or with a busy service it would never end. */
static void print_batch(struct tail *tail)
{
    for (size_t i = 0; i < tail->live.count; i++) {
        struct source *source = &tail->sources[i];
        source->file = &tail->live.files[i];
        source->end_of_batch = CT_LOAD(source->file->header->ring_head);
        source->left_in_batch = source->file->ring_count;
        source->read_in_this_batch = false;
        next_record(source, &tail->missed);
    }
    for (struct source *source; (source = source_of_oldest(tail)); tail->printed++) {
        ct_print_sample_json(stdout, &source->record, find_site(source, tail->symbolizer));
        next_record(source, &tail->missed);
    }
}

bool ct_tail_samples(const char *live_path, bool follow, struct ct_symbolizer *symbolizer)
{
    struct tail tail = { .symbolizer = symbolizer };
    if (!ct_live_files_open(&tail.live, live_path, false))
        return false;
    ct_catch_stop_signals();
    int error;
    bool is_open = true;
    do {
        uint64_t missed_before = tail.missed;
        print_batch(&tail);
        error = fflush(stdout) == 0 && !ferror(stdout) ? 0 : errno ? -errno : -EIO;
        if (follow && tail.missed > missed_before)
            ct_notice("missed %ju samples", (uintmax_t)(tail.missed - missed_before));
    } while (follow && !error && ct_wait_until(ct_now_ns() + POLL_NS, -1) &&
             (is_open = ct_live_files_refresh(&tail.live)));
    ct_notice("printed %ju samples, missed %ju", (uintmax_t)tail.printed, (uintmax_t)tail.missed);
    for (size_t i = 0; i < CT_FILES_PER_PATH; i++)
        ct_snapshot_free(tail.sources[i].snapshot);
    ct_live_files_close(&tail.live);
    return ct_check_write(error, NULL) && is_open;
}
