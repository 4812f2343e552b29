/* comptrace tail */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/formats/site_json.h"
#include "cli/input/load.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/stop_signals.h"
#include "export/json.h"
#include "profile/ring.h"

static const char help[] =
    "Usage: comptrace tail [OPTION]... LIVE\n"
    "Prints the samples in a live file's ring, oldest first, as JSON Lines. The number\n"
    "that were overwritten before they could be read goes to stderr.\n\n"
    "  -f, --follow       go on with new samples, until a signal ends it\n" CT_SYMBOL_FLAGS_HELP
    "\n"
    "Example:\n"
    "  comptrace tail -f /dev/shm/web.live | jq 'select(.time_ns > 1e6)'\n";

#define POLL_NS (CT_NS_PER_SECOND / 20)

struct tail {
    struct ct_profile profile;
    struct ct_symbolizer symbolizer;
    comptrace_snapshot *named; /* the sites, read again when a sample has a new one */
    struct ct_table sites;     /* by id, in that snapshot's arena */
    bool is_fresh;
    uint64_t cursor, printed, missed;
};

static void read_sites(struct tail *tail)
{
    ct_snapshot_free(tail->named);
    tail->named = ct_symbolized(ct_load_mapping(&tail->profile), &tail->symbolizer);
    tail->sites = (struct ct_table){ 0 };
    tail->is_fresh = true;
    for (size_t i = 0; i < tail->named->sites.count; i++) {
        struct comptrace_site *site = tail->named->sites.items[i];
        ct_intern(&tail->named->arena, &tail->sites, &site->id, sizeof site->id)->value = site;
    }
}

/* NULL if the table was full, or has been reset since. */
static const struct comptrace_site *find_site(struct tail *tail, uint64_t id)
{
    const struct comptrace_site *site =
        id ? ct_intern(&tail->named->arena, &tail->sites, &id, sizeof id)->value : NULL;
    if (site || !id || tail->is_fresh)
        return site;
    read_sites(tail);
    return find_site(tail, id);
}

static void print_sample(struct tail *tail, const struct comptrace_record *record)
{
    char algorithm[CT_ALGORITHM_SIZE], id[17];
    ct_algorithm_name(algorithm, record->codec, record->level, record->window_log);
    snprintf(id, sizeof id, "%016jx", (uintmax_t)record->site_id);
    const struct comptrace_site *site = find_site(tail, record->site_id);
    struct ct_json_writer *json = ct_json_start(stdout, CT_JSON_ONE_LINE);
    ct_json_begin_object(json, NULL);
    ct_json_count(json, "sequence", record->sequence);
    ct_json_count(json, "unix_ns", record->unix_ns);
    ct_json_count(json, "pid", record->pid);
    ct_json_text(json, "codec", record->codec);
    ct_json_text(json, "direction", ct_direction_names[record->direction != 0]);
    ct_json_text(json, "algorithm", algorithm);
    ct_json_number(json, "level",
                   record->level == COMPTRACE_LEVEL_UNKNOWN ? NAN : (double)record->level);
    ct_json_count(json, "uncompressed_bytes", record->uncompressed_bytes);
    ct_json_count(json, "compressed_bytes", record->compressed_bytes);
    if (record->flags & COMPTRACE_TIME_UNKNOWN)
        ct_json_null(json, "time_ns");
    else
        ct_json_count(json, "time_ns", record->time_ns);
    ct_json_number(json, "weight", record->weight);
    ct_json_boolean(json, "failed", record->flags & COMPTRACE_FAILED);
    ct_json_text(json, "site_id", id);
    for (const struct ct_flag_name *flag = ct_flag_names; flag->name; flag++)
        if (record->flags & flag->flag)
            ct_json_boolean(json, flag->name, true);
    if (site)
        ct_json_site_origin(json, site);
    ct_json_end_object(json);
    ct_json_finish(json);
    putchar('\n');
    tail->printed++;
}

/* Up to the newest at this moment, which a busy service would otherwise keep ahead of us. */
static void print_batch(struct tail *tail)
{
    struct comptrace_record record;
    uint64_t end = CT_LOAD(tail->profile.header->ring_head);
    tail->is_fresh = false;
    for (size_t i = 0; i < tail->profile.ring_count && tail->cursor != end &&
                       ct_ring_next(&tail->profile, &tail->cursor, &record, &tail->missed);
         i++)
        print_sample(tail, &record);
}

static int tail_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_SWITCH_FLAG("follow", 'f'), CT_SYMBOL_FLAGS, { 0 }
    };
    struct tail tail = { 0 };
    bool follows = false;
    for (int flag; (flag = ct_next_flag(argc, argv, ":hf", flags, help));)
        follows |= !ct_read_symbol_flag(&tail.symbolizer.paths, flag);
    ct_expect_operands(argc, argv, 1, 1, "LIVE");
    ct_map_live_file(&tail.profile, argv[optind], false);
    ct_catch_stop_signals();
    read_sites(&tail);
    int error;
    do {
        uint64_t missed_before = tail.missed;
        print_batch(&tail);
        error = fflush(stdout) == 0 && !ferror(stdout) ? 0 : errno ? -errno : -EIO;
        if (follows && tail.missed > missed_before)
            ct_notice("missed %ju samples", (uintmax_t)(tail.missed - missed_before));
    } while (follows && !error && ct_wait_until(ct_now_ns() + POLL_NS, -1));
    ct_notice("printed %ju samples, missed %ju", (uintmax_t)tail.printed, (uintmax_t)tail.missed);
    ct_snapshot_free(tail.named);
    ct_symbolizer_free(&tail.symbolizer);
    return ct_check_write(error, NULL) ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_tail_subcommand = {
    .name = "tail",
    .purpose = "print a live file's recent samples as JSON Lines",
    .main = tail_main,
};
