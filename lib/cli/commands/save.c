/* comptrace save */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/model/change.h"
#include "cli/model/merge.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/stop_signals.h"
#include "cli/support/strings.h"
#include "profile/profile.h"

static const char help[] =
    "Usage: comptrace save [OPTION]... -o DIR LIVE\n"
    "Saves a live file as a profile in DIR, named after the file and the time. With\n"
    "--every it goes on until a signal ends it, and each profile is what one interval\n"
    "added. Each path is printed.\n\n"
    "  -o DIR             made if it is not there\n"
    "  --every SECONDS    the interval\n"
    "  --keep N           remove all but the newest N profiles of this live file\n" CT_TAG_FLAG_HELP
        CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace save --every 60 --keep 1440 --tag service=web -o saved /dev/shm/web.live\n";

enum { FLAG_EVERY = 0x100, FLAG_KEEP };

/* What follows the live file's name. Sorted as text, names are in the order of time. */
static const char stamp_pattern[] = "-????????T??????.??????Z.json";

struct saver {
    const char *live, *folder;
    uint64_t interval_ns, keep;
    struct ct_tags tags;
    struct ct_symbolizer symbolizer;
};

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void remove_oldest(const struct saver *saver)
{
    struct dirent **entries = NULL;
    const char *stem = ct_base_name(saver->live);
    uint64_t newer = 0;
    for (int i = scandir(saver->folder, &entries, NULL, by_name); i-- > 0; free(entries[i])) {
        const char *name = entries[i]->d_name;
        if (strncmp(name, stem, strlen(stem)) != 0 ||
            fnmatch(stamp_pattern, name + strlen(stem), 0) != 0 || newer++ < saver->keep)
            continue;
        char *path = ct_asprintf("%s/%s", saver->folder, name);
        if (unlink(path) != 0)
            ct_error("cannot remove %s: %s", path, strerror(errno));
        free(path);
    }
    free(entries);
}

static bool save_change(struct saver *saver, const comptrace_snapshot *before,
                        const comptrace_snapshot *now)
{
    comptrace_snapshot *change = ct_change_between(before, now);
    ct_apply_tags(&saver->tags, change);
    change = ct_symbolized(change, &saver->symbolizer);
    uint64_t end_ns = now->start_unix_ns + now->duration_ns;
    char stamp[32];
    struct tm calendar;
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S",
             gmtime_r(&(time_t){ (time_t)(end_ns / CT_NS_PER_SECOND) }, &calendar));
    char *path = ct_asprintf("%s/%s-%s.%06juZ.json", saver->folder, ct_base_name(saver->live),
                             stamp, (uintmax_t)(end_ns % CT_NS_PER_SECOND / 1000));
    bool saved = ct_check_write(
        ct_render_to_file(change, (struct ct_render_options){ .format = CT_FORMAT_JSON }, path),
        path);
    if (saved && saver->keep)
        remove_oldest(saver);
    if (saved) {
        char *shown = ct_printable_copy(path);
        puts(shown);
        fflush(stdout);
        free(shown);
    }
    free(path);
    ct_snapshot_free(change);
    return saved;
}

/* An interval that cannot be read or saved becomes part of the next. */
static bool save_intervals(struct saver *saver, comptrace_snapshot *before)
{
    bool saved = true;
    for (uint64_t due = ct_now_ns(); !ct_stop_requested();) {
        due = CT_MAX(due + saver->interval_ns, ct_now_ns());
        ct_wait_until(due, -1);
        comptrace_snapshot *now = ct_load(saver->live);
        saved = now && save_change(saver, before, now);
        ct_snapshot_free(saved ? before : now);
        before = saved ? now : before;
    }
    ct_snapshot_free(before);
    return saved;
}

static int save_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("every", FLAG_EVERY),
                                           CT_FLAG("keep", FLAG_KEEP),
                                           CT_TAG_FLAG,
                                           CT_SYMBOL_FLAGS,
                                           { 0 } };
    struct saver saver = { 0 };
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            saver.folder = optarg;
        else if (flag == FLAG_EVERY)
            saver.interval_ns = ct_flag_seconds("--every");
        else if (flag == FLAG_KEEP)
            saver.keep = ct_flag_count("--keep", 1, INT_MAX);
        else if (!ct_read_tag_flag(&saver.tags, flag))
            ct_read_symbol_flag(&saver.symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 1, saver.folder ? 1 : 0, "-o DIR LIVE");
    struct ct_profile profile;
    ct_map_live_file(&profile, saver.live = argv[optind], false);
    ct_catch_stop_signals();
    signal(SIGPIPE, SIG_IGN);
    comptrace_snapshot *first = ct_load_mapping(&profile);
    ct_profile_close(&profile);
    ct_make_folder(saver.folder);
    bool saved =
        saver.interval_ns ? save_intervals(&saver, first) : save_change(&saver, NULL, first);
    if (!saver.interval_ns)
        ct_snapshot_free(first);
    ct_symbolizer_free(&saver.symbolizer);
    return saved ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_save_subcommand = {
    .name = "save",
    .purpose = "save what a live file gains in each interval",
    .main = save_main,
};
