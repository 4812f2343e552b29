/* comptrace top */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands/filter_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/input/load.h"
#include "cli/model/change.h"
#include "cli/model/filter.h"
#include "cli/model/frame_names.h"
#include "cli/model/merge.h"
#include "cli/support/figures.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/print.h"
#include "cli/support/stop_signals.h"
#include "export/terminal.h"
#include "profile/profile.h"
#include "snapshot/summary.h"

static const char help[] =
    "Usage: comptrace top [OPTION]... LIVE\n"
    "Shows a live file's rates for each codec, and its busiest sites. In a terminal it\n"
    "refreshes until q is pressed. Into a pipe it prints one interval.\n\n"
    "  --every SECONDS    the interval (default 1)\n" CT_FILTER_FLAGS_HELP CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace top /dev/shm/web.live\n";

enum { FLAG_EVERY = 0x100, PIPE_ROWS = 24, PIPE_COLUMNS = 120, CALLERS_SHOWN = 4, FIXED_LINES = 8 };

struct view {
    const char *path;
    uint64_t interval_ns;
    struct ct_filter filter;
    struct ct_symbolizer symbolizer;
    struct winsize screen;
};

static const struct ct_group *find_codec(const struct ct_summary *summary,
                                         const struct comptrace_total *like)
{
    for (size_t i = 0; i < summary->codecs.count; i++) {
        const struct ct_group *codec = summary->codecs.items[i];
        if (codec->total->direction == like->direction &&
            strcmp(codec->total->codec, like->codec) == 0)
            return codec;
    }
    return NULL;
}

static void add_busy_share(struct ct_text_table *table, const struct ct_group *group,
                           double seconds)
{
    struct comptrace_estimate time = group->sum.public.time_ns;
    if (time.value > 0)
        ct_add_cell(table, "%s%s", ct_is_rough(group, time) ? "~" : "",
                    CT_PERCENT(time.value / CT_NS_PER_SECOND / seconds));
    else
        CT_TEXT_TABLE_ROW(table, "-");
}

static void print_codecs(FILE *file, const struct view *view, const comptrace_snapshot *whole,
                         const struct ct_summary *recent, double seconds)
{
    static const struct comptrace_total no_calls;
    static const struct ct_group idle = { .total = &no_calls };
    struct ct_text_table table = { .alignment = "lrrrrrrr", .width = view->screen.ws_col };
    CT_TEXT_TABLE_ROW(&table, "codec", "busy", "calls/s", "errors/s", "plain/s", "packed/s",
                      "ratio", "all calls");
    for (size_t i = 0; i < whole->totals.count; i++) {
        const struct comptrace_total *all = whole->totals.items[i];
        const struct ct_group *codec = find_codec(recent, all) ? find_codec(recent, all) : &idle;
        const struct comptrace_total *total = codec->total;
        double ratio = total->compressed_bytes && !total->errors
                           ? (double)total->uncompressed_bytes / (double)total->compressed_bytes
                           : codec->sum.public.ratio;
        ct_add_cell(&table, "%s %s", all->codec, ct_direction_names[all->direction]);
        add_busy_share(&table, codec, seconds);
        CT_TEXT_TABLE_ROW(&table, CT_NUMBER((double)total->calls / seconds),
                          CT_NUMBER((double)total->errors / seconds),
                          CT_BYTES((double)total->uncompressed_bytes / seconds),
                          CT_BYTES((double)total->compressed_bytes / seconds),
                          ratio > 0 ? CT_RATIO(ratio) : "-", CT_NUMBER(all->calls));
    }
    ct_print_table(&table, file);
}

/* Frames with names, if there are any: a stripped library says little. */
static void add_callers(struct ct_text_table *table, const struct comptrace_site *site)
{
    char line[CT_WIDEST_TERMINAL], buffer[CT_FRAME_NAME_SIZE];
    struct ct_text text = ct_text_over(line, sizeof line);
    ct_text_add(&text, site->flags & COMPTRACE_OVERFLOW ? "(table full)" : site->program);
    for (size_t i = 0; i < site->label_count; i++) {
        const char *const parts[] = { " ", site->labels[i].key, "=", site->labels[i].value };
        for (size_t part = 0; part < CT_COUNT(parts); part++)
            ct_text_add(&text, parts[part]);
    }
    for (size_t i = 0, shown = 0; i < site->depth && shown < CALLERS_SHOWN; i++) {
        if (i == 0 ||
            (ct_frame_of(site->stack[i])->function && !ct_is_start_up_frame(site->stack[i]))) {
            ct_text_add(&text, shown++ ? " < " : ": ");
            ct_text_add(&text, ct_frame_name(site->stack[i], buffer));
        }
    }
    CT_TEXT_TABLE_ROW(table, line);
}

static void print_sites(FILE *file, const struct view *view, const struct ct_summary *summary,
                        double seconds, size_t limit)
{
    struct ct_text_table table = { .alignment = "rrrll", .width = view->screen.ws_col };
    CT_TEXT_TABLE_ROW(&table, "busy", "plain/s", "ratio", "codec", "site");
    for (size_t i = 0; i < CT_MIN(summary->rows.count, limit); i++) {
        const struct ct_group *row = summary->rows.items[i];
        const struct comptrace_site *site = &row->sum.public;
        char algorithm[CT_ALGORITHM_SIZE];
        ct_algorithm_name(algorithm, site->codec, site->level, 0);
        add_busy_share(&table, row, seconds);
        CT_TEXT_TABLE_ROW(&table, CT_BYTES(site->uncompressed_bytes.value / seconds),
                          site->ratio > 0 ? CT_RATIO(site->ratio) : "-");
        ct_add_cell(&table, "%s%s", algorithm,
                    site->direction == COMPTRACE_COMPRESS ? "" : " decompress");
        add_callers(&table, site);
    }
    ct_print_table(&table, file);
}

static comptrace_snapshot *summarise(struct view *view, const comptrace_snapshot *before,
                                     const comptrace_snapshot *now, struct ct_summary *summary)
{
    comptrace_snapshot *change = ct_symbolized(ct_change_between(before, now), &view->symbolizer);
    ct_filter_apply(&view->filter, change);
    return ct_check_alloc(ct_summarise(summary, change) ? change : NULL);
}

static double seconds_of(const comptrace_snapshot *snapshot)
{
    return (double)CT_MAX(snapshot->duration_ns, 1) / CT_NS_PER_SECOND;
}

static void draw(FILE *file, struct view *view, const comptrace_snapshot *before,
                 const comptrace_snapshot *now)
{
    struct ct_summary recent, all;
    comptrace_snapshot *change = summarise(view, before, now, &recent),
                       *whole = summarise(view, NULL, now, &all);
    const char *enabled = ct_setting_value(&now->options, "enabled"),
               *mode = ct_setting_value(&now->options, "mode");
    ct_print_paragraph(file, 0, "%s: %s, mode %s, period %s; the last %s", view->path,
                       enabled && *enabled == '1' ? "on" : "OFF", mode ? mode : "?",
                       mode ? ct_setting_value(&now->options, "period") : "?",
                       CT_TIME(change->duration_ns));
    fputs("busy is time in calls, as a share of one core; ~ marks a rough figure.\n\n", file);
    if (whole->totals.count)
        print_codecs(file, view, whole, &recent, seconds_of(change));
    else
        fputs("No call has been seen.\n", file);
    size_t used = FIXED_LINES + whole->totals.count,
           room = CT_MAX(view->screen.ws_row, used + 1) - used;
    if (all.rows.count) {
        fputs(recent.rows.count ? "\nBusiest sites:\n"
                                : "\nNo sample in this interval. Busiest sites since the start:\n",
              file);
        print_sites(file, view, recent.rows.count ? &recent : &all,
                    seconds_of(recent.rows.count ? change : whole), room);
    }
    ct_arena_free(&recent.arena);
    ct_arena_free(&all.arena);
    ct_snapshot_free(change);
    ct_snapshot_free(whole);
}

/* False if it is time to quit. */
static bool wait_for_interval(const struct view *view, int keyboard)
{
    for (uint64_t end = ct_now_ns() + view->interval_ns; ct_wait_until(end, keyboard);) {
        char key;
        if (ct_now_ns() >= end)
            return true;
        if (read(keyboard, &key, 1) != 1 || key == 'q')
            break;
    }
    return false;
}

static bool follow(struct view *view, bool is_terminal, int keyboard)
{
    comptrace_snapshot *before = ct_load(view->path);
    while (before && wait_for_interval(view, keyboard)) {
        comptrace_snapshot *now = ct_load(view->path);
        struct winsize screen;
        bool knows_size =
            is_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) == 0 && screen.ws_col;
        view->screen =
            knows_size ? screen : (struct winsize){ .ws_row = PIPE_ROWS, .ws_col = PIPE_COLUMNS };
        if (now) {
            struct ct_output output;
            fputs(is_terminal ? "\033[H\033[J" : "", ct_output_begin(&output));
            draw(output.file, view, before, now);
            ct_output_finish(&output, NULL);
        }
        ct_snapshot_free(before);
        before = now;
        if (!is_terminal)
            break;
    }
    ct_snapshot_free(before);
    return before;
}

static int top_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_FLAG("every", FLAG_EVERY), CT_FILTER_FLAGS, CT_SYMBOL_FLAGS, { 0 }
    };
    struct view view = { .interval_ns = CT_NS_PER_SECOND };
    for (int flag; (flag = ct_next_flag(argc, argv, ":h", flags, help));) {
        if (flag == FLAG_EVERY)
            view.interval_ns = ct_flag_seconds("--every");
        else if (!ct_read_symbol_flag(&view.symbolizer.paths, flag))
            ct_read_filter_flag(&view.filter, flag);
    }
    ct_expect_operands(argc, argv, 1, 1, "LIVE");
    struct ct_profile profile;
    ct_map_live_file(&profile, view.path = argv[optind], false);
    ct_profile_close(&profile);

    struct termios usual;
    bool is_terminal = isatty(STDOUT_FILENO);
    bool has_keys =
        is_terminal && tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &usual) == 0;
    ct_catch_stop_signals();
    if (has_keys) {
        struct termios direct = usual;
        direct.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        direct.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &direct);
    }
    bool done = follow(&view, is_terminal, has_keys ? STDIN_FILENO : -1);
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    ct_symbolizer_free(&view.symbolizer);
    ct_filter_free(&view.filter);
    return done ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_top_subcommand = {
    .name = "top",
    .purpose = "show a live file's rates and busiest sites",
    .main = top_main,
};
