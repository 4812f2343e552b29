#include "cli/formats/top_screen.h"

#include <string.h>

#include "base/clock.h"
#include "cli/support/figures.h"
#include "cli/support/memory.h"
#include "cli/support/print.h"
#include "config/options.h"
#include "export/frame_text.h"
#include "export/terminal.h"
#include "snapshot/summary.h"
#include "snapshot/title.h"

enum { CALLERS_SHOWN = 4, LONGEST_PATH = 30 };
/* Of headings and gaps: all but the tables' rows. */
enum { FIXED_LINES = 8 };

/* The sum for a total's codec and direction, which is empty if they had no call. */
static const struct ct_group *codec_sum(const struct ct_summary *summary,
                                        const struct comptrace_total *total)
{
    static const struct comptrace_total no_calls;
    static const struct ct_group idle = { .total = &no_calls };
    for (size_t i = 0; i < summary->codecs.count; i++) {
        const struct ct_group *codec = summary->codecs.items[i];
        if (codec->total->direction == total->direction &&
            strcmp(codec->total->codec, total->codec) == 0)
            return codec;
    }
    return &idle;
}

static void add_busy_share(struct ct_text_table *table, const struct ct_group *group,
                           double seconds)
{
    struct comptrace_estimate time = group->sum.public.cpu_ns;
    if (time.value > 0)
        ct_add_cell(table, "%s%s", ct_is_rough(group, time) ? "~" : "",
                    CT_PERCENT(time.value / CT_NS_PER_SECOND / seconds));
    else
        CT_TEXT_TABLE_ROW(table, "-");
}

static void print_codecs(FILE *file, const struct ct_top_screen *screen,
                         const struct ct_summary *recent, double seconds)
{
    struct ct_text_table table = { .alignment = "lrrrrrrr", .width = screen->columns };
    CT_TEXT_TABLE_ROW(&table, "codec", "busy", "calls/s", "errors/s", "plain/s", "packed/s",
                      "ratio", "all calls");
    for (size_t i = 0; i < screen->whole->totals.count; i++) {
        const struct comptrace_total *all = screen->whole->totals.items[i];
        const struct ct_group *codec = codec_sum(recent, all);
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

/* The line is short, and a native function's name is most often enough. */
static bool needs_place(const struct ct_places *places, const struct comptrace_frame *frame)
{
    return frame->file && (!frame->module || strchr(ct_short_path(places, frame), '/'));
}

/* Past the title, only frames with names: an address in a stripped library says little. */
static void add_callers(struct ct_text_table *table, const struct ct_places *places,
                        const struct comptrace_site *site)
{
    char line[CT_WIDEST_TERMINAL];
    struct ct_text text = ct_text_over(line, sizeof line);
    ct_text_add(&text, site->flags & COMPTRACE_OVERFLOW ? "(table full)" : site->program);
    for (size_t i = 0; i < site->label_count; i++) {
        const char *const parts[] = { " ", site->labels[i].key, "=", site->labels[i].value };
        for (size_t part = 0; part < CT_COUNT(parts); part++)
            ct_text_add(&text, parts[part]);
    }
    struct ct_title title = ct_site_title(site);
    for (size_t i = title.depth, shown = 0; i < site->depth && shown < CALLERS_SHOWN; i++) {
        const struct comptrace_frame *frame = site->stack[i];
        if (shown && !(frame->function && ct_is_notable_frame(site, title, i)))
            continue;
        ct_text_add(&text, shown ? " < " : ": ");
        if (frame->function)
            ct_text_add(&text, frame->function);
        else
            ct_frame_address(&text, frame);
        if (!shown++ && needs_place(places, frame)) {
            ct_text_add(&text, " ");
            ct_frame_place(&text, places, frame, LONGEST_PATH);
        }
    }
    CT_TEXT_TABLE_ROW(table, line);
}

static double seconds_of(const comptrace_snapshot *snapshot)
{
    return (double)CT_MAX(snapshot->duration_ns, 1) / CT_NS_PER_SECOND;
}

static void print_sites(FILE *file, const struct ct_top_screen *screen,
                        const comptrace_snapshot *snapshot, struct ct_summary *summary,
                        size_t limit)
{
    struct ct_places places = ct_find_places(&summary->arena, snapshot);
    double seconds = seconds_of(snapshot);
    struct ct_text_table table = { .alignment = "rrrll", .width = screen->columns };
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
        add_callers(&table, &places, site);
    }
    ct_print_table(&table, file);
}

static const char *option_value(const comptrace_snapshot *snapshot, enum ct_option option)
{
    const char *value = ct_setting_value(&snapshot->options, ct_options[option].name);
    return value ? value : "?";
}

void ct_print_top_screen(FILE *file, const struct ct_top_screen *screen)
{
    const comptrace_snapshot *interval = screen->interval, *whole = screen->whole;
    struct ct_summary recent, all;
    if (!ct_summarise(&recent, interval) || !ct_summarise(&all, whole))
        ct_out_of_memory();
    ct_print_paragraph(file, 0, "%s: %s, mode %s, period %s; the last %s", screen->title,
                       *option_value(whole, CT_ENABLED) == '1' ? "on" : "OFF",
                       option_value(whole, CT_MODE), option_value(whole, CT_PERIOD),
                       CT_TIME(interval->duration_ns));
    fprintf(file, "busy is %s, as a share of one core; ~ marks a rough figure.\n\n",
            ct_time_name(recent.rows.count ? &recent.calls.sum : &all.calls.sum));
    if (whole->totals.count)
        print_codecs(file, screen, &recent, seconds_of(interval));
    else
        fputs("No call has been seen.\n", file);
    size_t used = FIXED_LINES + whole->totals.count, room = CT_MAX(screen->rows, used + 1) - used;
    if (all.rows.count) {
        fputs(recent.rows.count ? "\nBusiest sites:\n"
                                : "\nNo sample in this interval. Busiest sites since the start:\n",
              file);
        print_sites(file, screen, recent.rows.count ? interval : whole,
                    recent.rows.count ? &recent : &all, room);
    }
    ct_arena_free(&recent.arena);
    ct_arena_free(&all.arena);
}
