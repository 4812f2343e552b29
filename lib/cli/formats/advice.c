#include "cli/formats/advice.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/formats/recording/losses.h"
#include "cli/formats/site_json.h"
#include "cli/support/figures.h"
#include "cli/support/print.h"
#include "cli/support/strings.h"
#include "export/text_stack.h"

enum { STACK_FRAMES_SHOWN = 6, INDENT = 4 };

char *ct_describe_site_cost(const struct ct_advice *advice, const struct ct_site_advice *site)
{
    return ct_asprintf(
        "%s: %s in %s %s took %s of %s time, %s of the compression time.",
        site->site ? site->site->public.program : "An unknown site", CT_BYTES(site->uncompressed),
        CT_NUMBER(site->frames), site->frames < 1.5 ? "frame" : "frames", CT_TIME(site->cpu_ns),
        site->is_cpu_unknown ? "elapsed" : "CPU", CT_PERCENT(site->cpu_ns / advice->total_cpu_ns));
}

struct ct_sentence ct_describe_goal(const struct ct_advice *advice, enum ct_goal goal)
{
    if (goal == CT_FASTEST_NO_LARGER)
        return (struct ct_sentence){ "Fastest that is no larger" };
    if (goal == CT_SMALLEST_NO_SLOWER)
        return (struct ct_sentence){ "Smallest that is no slower" };
    struct ct_sentence title;
    snprintf(title.text, sizeof title.text, "Fastest within %g%% more bytes",
             100 * advice->tolerance);
    return title;
}

struct ct_sentence ct_recommendation(const struct ct_site_advice *site, enum ct_goal goal)
{
    const struct ct_candidate *from = site->current, *to = site->best[goal];
    struct ct_sentence sentence;
    if (!to) {
        snprintf(sentence.text, sizeof sentence.text, "nothing is clearly better than %s.",
                 from->name);
        return sentence;
    }
    double growth = to->compressed / from->compressed - 1;
    double cpu_ns = from->cpu_ns[COMPTRACE_COMPRESS];
    snprintf(sentence.text, sizeof sentence.text, "%s → %s saves %s of %s and %s %s bytes.%s",
             from->name, to->name, CT_TIME(cpu_ns - to->cpu_ns[COMPTRACE_COMPRESS]),
             CT_TIME(cpu_ns), growth > 0 ? "adds" : "takes off", CT_PERCENT(fabs(growth)),
             to->changes_format ? " This changes the stored format." : "");
    return sentence;
}

struct ct_sentence ct_caveats(const struct ct_site_advice *site)
{
    const struct {
        bool applies;
        const char *text;
    } caveats[] = {
        { site->has_dictionary,
          "The site has a dictionary, which was not seen, so all is measured without one." },
        { site->has_workers, site->is_cpu_unknown
                                 ? "The site has workers, so its time is largely waiting, and "
                                   "other codecs are tried without any."
                                 : "The site has workers, whose CPU time counts. Other codecs are "
                                   "tried without any." },
        { site->has_context_per_frame,
          "The site makes a context for each frame; the other choices keep theirs." },
        { site->untried > 0, "The slowest choices were not tried; raise --budget." },
    };
    struct ct_sentence all = { "" };
    struct ct_text text = ct_text_over(all.text, sizeof all.text);
    for (size_t i = 0; i < CT_COUNT(caveats); i++) {
        if (caveats[i].applies) {
            ct_text_add(&text, text.length ? " " : "");
            ct_text_add(&text, caveats[i].text);
        }
    }
    return all;
}

/* In uncompressed bytes a second. Infinite for no compression. */
static double speed_of(const struct ct_site_advice *site, const struct ct_candidate *candidate,
                       enum comptrace_direction direction)
{
    return site->uncompressed * CT_NS_PER_SECOND / candidate->cpu_ns[direction];
}

static void add_candidate_row(struct ct_text_table *table, const struct ct_site_advice *site,
                              const struct ct_candidate *candidate)
{
    ct_add_cell(table, "%s %s%s", candidate->is_on_front ? "*" : " ", candidate->name,
                candidate == site->current ? " (now)" : "");
    ct_text_table_add(table, CT_RATIO(site->uncompressed / candidate->compressed));
    for (enum comptrace_direction direction = COMPTRACE_COMPRESS; direction <= COMPTRACE_DECOMPRESS;
         direction++) {
        if (candidate->cpu_ns[direction] > 0)
            ct_add_cell(table, "%s/s", CT_BYTES(speed_of(site, candidate, direction)));
        else
            ct_text_table_add(table, "-");
    }
    ct_text_table_add(table, CT_TIME(candidate->cpu_ns[COMPTRACE_COMPRESS]));
    ct_add_cell(table, "%s%+.1f%%", candidate->is_size_exact ? "" : "~",
                100 * (candidate->compressed / site->current->compressed - 1));
    ct_text_table_add(table, candidate->changes_format ? "new" : "same");
}

static void print_candidates(FILE *file, const struct ct_site_advice *site, bool shows_all)
{
    struct ct_text_table table = { .alignment = "lrrrrrl", .indent = 2 };
    CT_TEXT_TABLE_ROW(&table, "choice", "ratio", "compress", "decompress",
                      site->is_cpu_unknown ? "elapsed" : "CPU", "bytes", "format");
    for (size_t i = 0; i < site->candidates.count; i++) {
        const struct ct_candidate *candidate = site->candidates.items[i];
        if (shows_all || candidate->is_on_front || !candidate->changes_format ||
            candidate->variation == CT_TRAINED_DICTIONARY)
            add_candidate_row(&table, site, candidate);
    }
    ct_print_table(&table, file);
}

static void print_site(FILE *file, const struct ct_advice *advice,
                       const struct ct_site_advice *site, bool shows_all)
{
    char *cost = ct_describe_site_cost(advice, site);
    ct_print_paragraph(file, INDENT, "%s", cost);
    free(cost);
    if (site->site) {
        struct ct_writer writer;
        ct_writer_start(&writer, ct_stdio_write, file);
        ct_write_stack(&(struct ct_terminal){ .writer = &writer, .width = CT_USUAL_TERMINAL },
                       &advice->places, &site->site->public, STACK_FRAMES_SHOWN);
        ct_writer_finish(&writer);
    }
    fputc('\n', file);
    print_candidates(file, site, shows_all);
    fputc('\n', file);
    for (enum ct_goal goal = 0; goal < CT_GOALS; goal++)
        if (goal != CT_FASTEST_WITHIN_TOLERANCE ||
            site->best[goal] != site->best[CT_FASTEST_NO_LARGER])
            ct_print_paragraph(file, INDENT, "%s: %s", ct_describe_goal(advice, goal).text,
                               ct_recommendation(site, goal).text);
    struct ct_sentence caveats = ct_caveats(site);
    if (*caveats.text)
        ct_print_paragraph(file, INDENT, "%s", caveats.text);
}

void ct_print_advice_text(FILE *file, const struct ct_advice *advice, bool shows_all)
{
    for (size_t i = 0; i < advice->sites.count; i++) {
        fprintf(file, "#%zu\n", i + 1);
        print_site(file, advice, advice->sites.items[i], shows_all);
        fputc('\n', file);
    }
    if (advice->sites.count)
        ct_print_paragraph(
            file, 0,
            "* marks the Pareto front: nothing is both faster and smaller. Time and bytes are for "
            "the whole run. ~ marks a size that is forecast from a sample.%s",
            shows_all ? "" : " Other codecs are shown only on the front; --all shows the rest.");
    else
        ct_print_paragraph(
            file, 0,
            "The recording has no compression whose bytes were seen, so there is no advice.");
    ct_print_losses(file, &advice->losses, advice->is_cut_off);
}

void ct_json_candidate(struct ct_json_writer *json, const struct ct_site_advice *site,
                       const struct ct_candidate *candidate)
{
    ct_json_text(json, "name", candidate->name);
    ct_json_number(json, "ratio", site->uncompressed / candidate->compressed);
    ct_json_number(json, "compress_bytes_per_second",
                   round(site->uncompressed * CT_NS_PER_SECOND / candidate->elapsed_ns));
    ct_json_number(json, "decompress_bytes_per_second",
                   round(speed_of(site, candidate, COMPTRACE_DECOMPRESS)));
    ct_json_number(json, "time_ns", round(candidate->elapsed_ns));
    ct_json_number(json, "cpu_ns",
                   site->is_cpu_unknown ? NAN : round(candidate->cpu_ns[COMPTRACE_COMPRESS]));
    ct_json_number(json, "compressed_bytes", round(candidate->compressed));
    ct_json_number(json, "sampled_bytes", candidate->tried_bytes);
    ct_json_boolean(json, "size_from_all_frames", candidate->is_size_exact);
    ct_json_boolean(json, "pareto", candidate->is_on_front);
    ct_json_boolean(json, "changes_format", candidate->changes_format);
    ct_json_boolean(json, "current", candidate == site->current);
}

static void put_recommendations(struct ct_json_writer *json, const struct ct_site_advice *site)
{
    static const char *const keys[CT_GOALS] = { "fastest_no_larger", "smallest_no_slower",
                                                "fastest_within_tolerance" };
    ct_json_begin_object(json, "recommendations");
    for (enum ct_goal goal = 0; goal < CT_GOALS; goal++) {
        if (!site->best[goal]) {
            ct_json_null(json, keys[goal]);
            continue;
        }
        ct_json_begin_object(json, keys[goal]);
        ct_json_candidate(json, site, site->best[goal]);
        ct_json_text(json, "text", ct_recommendation(site, goal).text);
        ct_json_end_object(json);
    }
    ct_json_end_object(json);
}

static void put_site(struct ct_json_writer *json, const struct ct_site_advice *site)
{
    struct ct_sentence caveats = ct_caveats(site);
    ct_json_begin_object(json, NULL);
    ct_json_site_origin(json, site->site ? &site->site->public : &(struct comptrace_site){ 0 });
    ct_json_text(json, "algorithm", site->current->name);
    ct_json_number(json, "frames", round(site->frames));
    ct_json_number(json, "uncompressed_bytes", round(site->uncompressed));
    ct_json_number(json, "compressed_bytes", round(site->compressed));
    ct_json_number(json, "time_ns", round(site->elapsed_ns));
    ct_json_number(json, "cpu_ns", site->is_cpu_unknown ? NAN : round(site->cpu_ns));
    put_recommendations(json, site);
    ct_json_text(json, "caveats", *caveats.text ? caveats.text : NULL);
    ct_json_begin_array(json, "candidates");
    for (size_t i = 0; i < site->candidates.count; i++) {
        ct_json_begin_object(json, NULL);
        ct_json_candidate(json, site, site->candidates.items[i]);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
    ct_json_end_object(json);
}

void ct_print_advice_json(FILE *file, const struct ct_advice *advice)
{
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_INDENTED);
    ct_json_begin_object(json, NULL);
    ct_json_number(json, "tolerance", advice->tolerance);
    ct_json_boolean(json, "cut_off", advice->is_cut_off);
    ct_json_begin_array(json, "sites");
    for (size_t i = 0; i < advice->sites.count; i++)
        put_site(json, advice->sites.items[i]);
    ct_json_end_array(json);
    ct_json_end_object(json);
    ct_json_finish(json);
}
