#include "cli/engines/live/tail.h"

#include <errno.h>

#include "base/clock.h"
#include "cli/formats/sample_json.h"
#include "cli/input/load.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/stop_signals.h"
#include "profile/ring.h"

#define POLL_NS (CT_NS_PER_SECOND / 20)

struct tail {
    struct ct_profile profile;
    struct ct_symbolizer *symbolizer;
    comptrace_snapshot *snapshot; /* for the sites; read again when a sample has a new one */
    struct ct_table sites_by_id;  /* in that snapshot's arena */
    bool read_in_this_batch;      /* then an unknown site is gone, and not new */
    uint64_t cursor, printed, missed;
};

static void read_sites(struct tail *tail)
{
    ct_snapshot_free(tail->snapshot);
    tail->snapshot = ct_symbolized(ct_load_mapping(&tail->profile), tail->symbolizer);
    tail->sites_by_id = (struct ct_table){ 0 };
    tail->read_in_this_batch = true;
    for (size_t i = 0; i < tail->snapshot->sites.count; i++) {
        struct comptrace_site *site = tail->snapshot->sites.items[i];
        ct_intern(&tail->snapshot->arena, &tail->sites_by_id, &site->id, sizeof site->id)->value =
            site;
    }
}

/* NULL if the table of sites was full, or has been reset since the sample. */
static const struct comptrace_site *find_site(struct tail *tail, uint64_t id)
{
    if (!id)
        return NULL;
    if (!ct_table_find(&tail->sites_by_id, &id, sizeof id) && !tail->read_in_this_batch)
        read_sites(tail);
    const struct ct_entry *entry = ct_table_find(&tail->sites_by_id, &id, sizeof id);
    return entry ? entry->value : NULL;
}

/* It stops at the sample that is newest now, or with a busy service it would never end. */
static void print_batch(struct tail *tail)
{
    struct comptrace_record record;
    uint64_t end = CT_LOAD(tail->profile.header->ring_head);
    tail->read_in_this_batch = false;
    for (size_t i = 0; i < tail->profile.ring_count && tail->cursor != end &&
                       ct_ring_next(&tail->profile, &tail->cursor, &record, &tail->missed);
         i++) {
        ct_print_sample_json(stdout, &record, find_site(tail, record.site_id));
        tail->printed++;
    }
}

bool ct_tail_samples(const char *live_path, bool follow, struct ct_symbolizer *symbolizer)
{
    struct tail tail = { .symbolizer = symbolizer };
    ct_map_live_file(&tail.profile, live_path, false);
    ct_catch_stop_signals();
    read_sites(&tail);
    int error;
    do {
        uint64_t missed_before = tail.missed;
        print_batch(&tail);
        error = fflush(stdout) == 0 && !ferror(stdout) ? 0 : errno ? -errno : -EIO;
        if (follow && tail.missed > missed_before)
            ct_notice("missed %ju samples", (uintmax_t)(tail.missed - missed_before));
    } while (follow && !error && ct_wait_until(ct_now_ns() + POLL_NS, -1));
    ct_notice("printed %ju samples, missed %ju", (uintmax_t)tail.printed, (uintmax_t)tail.missed);
    ct_snapshot_free(tail.snapshot);
    return ct_check_write(error, NULL);
}
