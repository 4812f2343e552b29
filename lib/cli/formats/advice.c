#include "cli/formats/advice.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cli/formats/advice_sentences.h"
#include "cli/formats/recording/losses.h"
#include "cli/formats/site_json.h"
#include "cli/support/figures.h"
#include "cli/support/print.h"
#include "export/text_stack.h"

enum { STACK_FRAMES_SHOWN = 6, INDENT = 4 };

/* In uncompressed bytes a second. Infinite for no compression. */
static double speed_of(const struct ct_site_advice *site, double time_ns)
{
    return site->now.uncompressed * CT_NS_PER_SECOND / time_ns;
}

static void add_candidate_row(struct ct_text_table *table, const struct ct_site_advice *site,
                              const struct ct_candidate *candidate)
{
    ct_add_cell(table, "%s %s%s", candidate->is_on_front ? "*" : " ", candidate->name,
                candidate == site->current ? " (now)" : "");
    ct_text_table_add(table, CT_RATIO(site->now.uncompressed / candidate->compressed));
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++) {
        if (candidate->cpu_ns[direction] > 0)
            ct_add_cell(table, "%s/s", CT_BYTES(speed_of(site, candidate->cpu_ns[direction])));
        else
            ct_text_table_add(table, "-");
    }
    ct_text_table_add(table, CT_TIME(candidate->cost_ns));
    ct_add_cell(table, "%s%+.1f%%", candidate->is_size_exact ? "" : "~",
                100 * (candidate->compressed / site->current->compressed - 1));
    ct_text_table_add(table, candidate == site->current ? "-" : ct_effort_name(candidate->effort));
}

bool ct_is_likely_choice(const struct ct_site_advice *site, const struct ct_candidate *candidate)
{
    return candidate->is_on_front || candidate->effort != CT_NEW_FORMAT ||
           candidate == site->recommended[CT_NEW_FORMAT] ||
           candidate->variation == CT_TRAINED_DICTIONARY;
}

static void print_candidates(FILE *file, const struct ct_site_advice *site, bool shows_all)
{
    struct ct_text_table table = { .alignment = "lrrrrrl", .indent = 2 };
    CT_TEXT_TABLE_ROW(&table, "choice", "ratio", "compress", "decompress",
                      site->is_cpu_unknown ? "elapsed" : "CPU", "bytes", "change");
    for (size_t i = 0; i < site->candidates.count; i++) {
        const struct ct_candidate *candidate = site->candidates.items[i];
        if (shows_all || ct_is_likely_choice(site, candidate))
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
    if (site->now.site) {
        struct ct_writer writer;
        ct_writer_start(&writer, ct_stdio_write, file);
        ct_write_stack(&(struct ct_terminal){ .writer = &writer, .width = CT_USUAL_TERMINAL },
                       &advice->places, &site->now.site->public, STACK_FRAMES_SHOWN);
        ct_writer_finish(&writer);
    }
    ct_print_paragraph(file, INDENT, "%s", ct_describe_reads(site).text);
    struct ct_recommendations all = ct_recommendations_for(advice, site);
    if (all.count)
        fputc('\n', file);
    for (size_t i = 0; i < all.count; i++) {
        ct_print_paragraph(file, INDENT, "%s:", all.lines[i].title);
        ct_print_paragraph(file, INDENT + 2, "%s", all.lines[i].sentence.text);
    }
    struct ct_sentence caveats = ct_caveats(site);
    if (*caveats.text)
        ct_print_paragraph(file, INDENT, "%s", caveats.text);
    if (site->candidates.count > 1) {
        fputc('\n', file);
        print_candidates(file, site, shows_all);
    }
}

void ct_print_advice_text(FILE *file, const struct ct_advice *advice, bool shows_all)
{
    for (size_t i = 0; i < advice->pieces.count; i++) {
        const struct ct_site_advice *site = advice->pieces.items[i];
        fprintf(file, "#%zu %s %s\n", i + 1, site->current->name,
                ct_direction_names[site->direction]);
        print_site(file, advice, site, shows_all);
        fputc('\n', file);
    }
    if (advice->pieces.count)
        ct_print_paragraph(
            file, 0,
            "* marks the Pareto front: nothing is both faster and smaller. Time and bytes are for "
            "the whole run. ~ marks a size that is forecast from a sample.%s",
            shows_all ? "" : " Other formats are shown only on the front; --all shows the rest.");
    else
        ct_print_paragraph(
            file, 0, "The recording has no calls whose bytes were seen, so there is no advice.");
    ct_print_losses(file, &advice->losses, advice->is_cut_off);
}

static void put_cpu(struct ct_json_writer *json, const char *key, const struct ct_site_advice *site,
                    double cpu_ns)
{
    ct_json_number(json, key, site->is_cpu_unknown ? NAN : round(cpu_ns));
}

void ct_json_candidate(struct ct_json_writer *json, const struct ct_site_advice *site,
                       const struct ct_candidate *candidate)
{
    double compress_ns = site->direction == COMPTRACE_COMPRESS
                             ? candidate->elapsed_ns
                             : candidate->cpu_ns[COMPTRACE_COMPRESS];
    ct_json_text(json, "name", candidate->name);
    ct_json_text(json, "change",
                 candidate == site->current ? NULL : ct_effort_name(candidate->effort));
    ct_json_number(json, "ratio", site->now.uncompressed / candidate->compressed);
    ct_json_number(json, "compress_bytes_per_second", round(speed_of(site, compress_ns)));
    ct_json_number(json, "decompress_bytes_per_second",
                   round(speed_of(site, candidate->cpu_ns[COMPTRACE_DECOMPRESS])));
    ct_json_number(json, "time_ns", round(candidate->elapsed_ns));
    put_cpu(json, "cpu_ns", site, candidate->cpu_ns[site->direction]);
    ct_json_number(json, "cost_ns", round(candidate->cost_ns));
    ct_json_number(json, "compressed_bytes", round(candidate->compressed));
    ct_json_number(json, "sampled_bytes", candidate->tried_bytes);
    ct_json_boolean(json, "size_from_all_frames", candidate->is_size_exact);
    ct_json_boolean(json, "pareto", candidate->is_on_front);
    ct_json_boolean(json, "changes_format", candidate->effort == CT_NEW_FORMAT);
    ct_json_boolean(json, "current", candidate == site->current);
}

static void put_origin(struct ct_json_writer *json, const struct ct_site_cost *site)
{
    ct_json_site_origin(json, site->site ? &site->site->public : &(struct comptrace_site){ 0 });
}

static void put_cost(struct ct_json_writer *json, const struct ct_site_advice *site,
                     const struct ct_site_cost *cost)
{
    ct_json_number(json, "frames", round(cost->frames));
    ct_json_number(json, "uncompressed_bytes", round(cost->uncompressed));
    ct_json_number(json, "compressed_bytes", round(cost->compressed));
    ct_json_number(json, "time_ns", round(cost->elapsed_ns));
    put_cpu(json, "cpu_ns", site, cost->cpu_ns);
}

static void put_choice(struct ct_json_writer *json, const char *key,
                       const struct ct_site_advice *site, const struct ct_candidate *choice)
{
    if (!choice) {
        ct_json_null(json, key);
        return;
    }
    ct_json_begin_object(json, key);
    ct_json_candidate(json, site, choice);
    ct_json_text(json, "text", ct_describe_change(site, choice).text);
    ct_json_end_object(json);
}

static void put_choices(struct ct_json_writer *json, const struct ct_site_advice *site)
{
    static const char *const goals[CT_GOALS] = { "fastest_no_larger", "smallest_no_slower",
                                                 "fastest_within_tolerance" };
    struct ct_sentence caveats = ct_caveats(site);
    ct_json_text(json, "algorithm", site->current->name);
    put_cost(json, site, &site->now);
    ct_json_begin_object(json, "recommendations");
    for (enum ct_effort effort = 0; effort < CT_EFFORTS; effort++)
        put_choice(json, ct_effort_name(effort), site, site->recommended[effort]);
    for (enum ct_goal goal = 0; goal < CT_GOALS; goal++)
        put_choice(json, goals[goal], site, site->best[goal]);
    ct_json_end_object(json);
    ct_json_text(json, "caveats", *caveats.text ? caveats.text : NULL);
    ct_json_begin_array(json, "candidates");
    for (size_t i = 0; i < site->candidates.count; i++) {
        ct_json_begin_object(json, NULL);
        ct_json_candidate(json, site, site->candidates.items[i]);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

static void put_piece(struct ct_json_writer *json, const struct ct_site_advice *piece)
{
    ct_json_text(json, "direction", ct_direction_names[piece->direction]);
    ct_json_number(json, "reads", piece->reads);
    ct_json_number(json, "writer", piece->writer_number ? (double)piece->writer_number - 1 : NAN);
    put_choices(json, piece);
    ct_json_begin_array(json, "sites");
    for (size_t i = 0; i < piece->members.count; i++) {
        ct_json_begin_object(json, NULL);
        put_origin(json, piece->members.items[i]);
        put_cost(json, piece, piece->members.items[i]);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

void ct_print_advice_json(FILE *file, const struct ct_advice *advice)
{
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_INDENTED);
    ct_json_begin_object(json, NULL);
    ct_json_number(json, "tolerance", advice->tolerance);
    ct_json_boolean(json, "cut_off", advice->is_cut_off);
    ct_json_begin_array(json, "advice");
    for (size_t i = 0; i < advice->pieces.count; i++) {
        ct_json_begin_object(json, NULL);
        put_piece(json, advice->pieces.items[i]);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
    ct_json_begin_array(json, "sites");
    for (size_t i = 0; i < advice->single_sites.count; i++) {
        const struct ct_site_advice *site = advice->single_sites.items[i];
        ct_json_begin_object(json, NULL);
        put_origin(json, &site->now);
        put_choices(json, site);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
    ct_json_end_object(json);
    ct_json_finish(json);
}
