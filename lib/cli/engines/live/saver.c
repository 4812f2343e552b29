#include "cli/engines/live/saver.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/model/change.h"
#include "cli/model/merge.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/stop_signals.h"
#include "cli/support/strings.h"

/* What follows the live file's name. Sorted as text, names are in the order of time. */
static const char timestamp_pattern[] = "-????????T??????.??????Z.json";

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void remove_oldest(const struct ct_saver *saver)
{
    struct dirent **entries = NULL;
    const char *stem = ct_base_name(saver->live_path);
    uint64_t newer = 0;
    for (int i = scandir(saver->folder, &entries, NULL, by_name); i-- > 0; free(entries[i])) {
        const char *name = entries[i]->d_name;
        if (strncmp(name, stem, strlen(stem)) != 0 ||
            fnmatch(timestamp_pattern, name + strlen(stem), 0) != 0 || newer++ < saver->keep_count)
            continue;
        char *path = ct_asprintf("%s/%s", saver->folder, name);
        if (unlink(path) != 0)
            ct_error("cannot remove %s: %s", path, strerror(errno));
        free(path);
    }
    free(entries);
}

/* To be freed. */
static char *profile_path(const struct ct_saver *saver, uint64_t end_ns)
{
    char timestamp[32];
    struct tm calendar;
    strftime(timestamp, sizeof timestamp, "%Y%m%dT%H%M%S",
             gmtime_r(&(time_t){ (time_t)(end_ns / CT_NS_PER_SECOND) }, &calendar));
    return ct_asprintf("%s/%s-%s.%06juZ.json", saver->folder, ct_base_name(saver->live_path),
                       timestamp, (uintmax_t)(end_ns % CT_NS_PER_SECOND / 1000));
}

static void print_path(const char *path)
{
    char *printable = ct_printable_copy(path);
    puts(printable);
    fflush(stdout);
    free(printable);
}

static bool save_change(struct ct_saver *saver, const struct ct_reading *before,
                        const struct ct_reading *now)
{
    comptrace_snapshot *change = ct_change_between(before, now);
    ct_apply_tags(&saver->tags, change);
    change = ct_symbolized(change, &saver->symbolizer);
    char *path = profile_path(saver, ct_reading_time(now));
    bool saved =
        ct_write_profile(change, (struct ct_render_options){ .format = CT_FORMAT_JSON }, path);
    if (saved && saver->keep_count)
        remove_oldest(saver);
    if (saved)
        print_path(path);
    free(path);
    ct_snapshot_free(change);
    return saved;
}

/* Frees `before`. An interval that cannot be read or saved becomes part of the next. */
static bool save_intervals(struct ct_saver *saver, struct ct_reading before)
{
    bool saved = true, is_last = false;
    for (uint64_t due = ct_now_ns(); !is_last;) {
        due = CT_MAX(due + saver->interval_ns, ct_now_ns());
        /* Even a signal that comes during a save is followed by one more, so no call is lost. */
        is_last = !ct_wait_until(due, -1);
        struct ct_reading now;
        saved = ct_load_reading(&now, saver->live_path) && save_change(saver, &before, &now);
        ct_reading_free(saved ? &before : &now);
        before = saved ? now : before;
    }
    ct_reading_free(&before);
    return saved;
}

bool ct_saver_run(struct ct_saver *saver)
{
    struct ct_live_files live;
    if (!ct_live_files_open(&live, saver->live_path, false))
        return false;
    ct_catch_stop_signals();
    /* The saving goes on even if nobody reads the paths any more. */
    signal(SIGPIPE, SIG_IGN);
    struct ct_reading first = ct_live_files_read(&live);
    ct_live_files_close(&live);
    ct_make_folder(saver->folder);
    if (saver->interval_ns)
        return save_intervals(saver, first);
    bool saved = save_change(saver, NULL, &first);
    ct_reading_free(&first);
    return saved;
}
