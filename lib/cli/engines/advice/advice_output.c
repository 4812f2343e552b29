#include "cli/engines/advice/advice_output.h"

#include <math.h>

#include "base/clock.h"
#include "cli/support/figures.h"
#include "cli/support/json_output.h"
#include "cli/support/print.h"
#include "cli/support/strings.h"
#include "export/text_stack.h"

enum { FRAMES_SHOWN = 6, INDENT = 4 };

const char *const ct_candidate_headings[] = { "choice", "ratio", "compress", "decompress",
                                              "time",   "bytes", "format",   NULL };

char *ct_describe_source(const struct ct_counsel *counsel, const struct ct_source *source)
{
    return ct_asprintf("%s: %s in %s %s took %s, %s of the compression time.",
                       source->site ? source->site->public.program : "An unknown site",
                       CT_BYTES(source->uncompressed), CT_NUMBER(source->frames),
                       source->frames < 1.5 ? "frame" : "frames", CT_TIME(source->time_ns),
                       CT_PERCENT(source->time_ns / counsel->survey->all_time_ns));
}

char *ct_describe_goal(const struct ct_counsel *counsel, enum ct_goal goal)
{
    if (goal == CT_FASTEST_WITHIN_TOLERANCE)
        return ct_asprintf("Fastest within %g%% more bytes", 100 * counsel->tolerance);
    return ct_asprintf("%s", goal == CT_FASTEST_NO_LARGER ? "Fastest that is no larger"
                                                          : "Smallest that is no slower");
}

char *ct_recommendation(const struct ct_advice *advice, enum ct_goal goal)
{
    const struct ct_candidate *from = advice->current, *to = advice->best[goal];
    if (!to)
        return ct_asprintf("nothing is clearly better than %s.", from->name);
    double growth = to->compressed / from->compressed - 1,
           time_ns = from->time_ns[COMPTRACE_COMPRESS];
    return ct_asprintf("%s → %s saves %s of %s and %s %s bytes.%s", from->name, to->name,
                       CT_TIME(time_ns - to->time_ns[COMPTRACE_COMPRESS]), CT_TIME(time_ns),
                       growth > 0 ? "adds" : "takes off", CT_PERCENT(fabs(growth)),
                       to->changes_format ? " This changes the stored format." : "");
}

char *ct_caveats(const struct ct_advice *advice)
{
    const struct ct_recorded_call *like = &advice->source->recipe.like;
    char *caveats = ct_asprintf(
        "%s%s%s%s",
        like->flags & COMPTRACE_DICTIONARY
            ? "The site has a dictionary, which was not seen, so all is measured without one. "
            : "",
        like->workers ? "The site has workers, so its time is largely waiting, and other codecs "
                        "are tried without any. "
                      : "",
        advice->current->recipe.like.flags & CT_CALL_NEW_CONTEXT
            ? "The site makes a context for each frame; the other choices keep theirs. "
            : "",
        advice->untried ? "The slowest choices were not tried; raise --budget. " : "");
    if (*caveats) {
        caveats[strlen(caveats) - 1] = '\0';
        return caveats;
    }
    free(caveats);
    return NULL;
}

static double speed_of(const struct ct_advice *advice, const struct ct_candidate *candidate,
                       enum comptrace_direction direction)
{
    return advice->source->uncompressed * CT_NS_PER_SECOND / candidate->time_ns[direction];
}

void ct_candidate_cells(const struct ct_advice *advice, const struct ct_candidate *candidate,
                        char cells[CT_CANDIDATE_COLUMNS][sizeof candidate->name + 16])
{
    const size_t size = sizeof *cells;
    snprintf(cells[0], size, "%s %s%s", candidate->is_on_front ? "*" : " ", candidate->name,
             candidate == advice->current ? " (now)" : "");
    snprintf(cells[1], size, "%s", CT_RATIO(advice->source->uncompressed / candidate->compressed));
    for (enum comptrace_direction direction = COMPTRACE_COMPRESS; direction <= COMPTRACE_DECOMPRESS;
         direction++) {
        bool takes_time = candidate->time_ns[direction] > 0;
        snprintf(cells[2 + direction], size, "%s%s",
                 takes_time ? CT_BYTES(speed_of(advice, candidate, direction)) : "-",
                 takes_time ? "/s" : "");
    }
    snprintf(cells[4], size, "%s", CT_TIME(candidate->time_ns[COMPTRACE_COMPRESS]));
    snprintf(cells[5], size, "%s%+.1f%%", candidate->is_size_exact ? "" : "~",
             100 * (candidate->compressed / advice->current->compressed - 1));
    snprintf(cells[6], size, "%s", candidate->changes_format ? "new" : "same");
}

static void print_and_free(FILE *file, char *label, char *words)
{
    if (words)
        ct_print_paragraph(file, INDENT, "%s%s%s", label ? label : "", label ? ": " : "", words);
    free(label);
    free(words);
}

static void print_site(FILE *file, const struct ct_counsel *counsel, const struct ct_advice *advice)
{
    print_and_free(file, NULL, ct_describe_source(counsel, advice->source));
    if (advice->source->site) {
        struct ct_writer writer;
        ct_writer_start(&writer, ct_stdio_write, file);
        ct_write_stack(&(struct ct_terminal){ .writer = &writer, .width = CT_USUAL_TERMINAL },
                       &advice->source->site->public, FRAMES_SHOWN);
        ct_writer_finish(&writer);
    }
    fputc('\n', file);
    struct ct_text_table table = { .alignment = "lrrrrrl", .indent = 2 };
    ct_text_table_add_each(&table, ct_candidate_headings);
    for (size_t i = 0; i < advice->candidates.count; i++) {
        const struct ct_candidate *candidate = advice->candidates.items[i];
        char cells[CT_CANDIDATE_COLUMNS][sizeof candidate->name + 16];
        ct_candidate_cells(advice, candidate, cells);
        for (size_t column = 0;
             column < CT_CANDIDATE_COLUMNS &&
             (counsel->shows_all || candidate->is_on_front || !candidate->changes_format ||
              candidate->variation == CT_TRAINED_DICTIONARY);
             column++)
            CT_TEXT_TABLE_ROW(&table, cells[column]);
    }
    ct_print_table(&table, file);
    fputc('\n', file);
    for (enum ct_goal goal = 0; goal < CT_GOALS; goal++)
        if (goal != CT_FASTEST_WITHIN_TOLERANCE ||
            advice->best[goal] != advice->best[CT_FASTEST_NO_LARGER])
            print_and_free(file, ct_describe_goal(counsel, goal), ct_recommendation(advice, goal));
    print_and_free(file, NULL, ct_caveats(advice));
}

void ct_print_advice_text(FILE *file, const struct ct_counsel *counsel)
{
    for (size_t i = 0; i < counsel->advice.count; i++) {
        fprintf(file, "#%zu\n", i + 1);
        print_site(file, counsel, counsel->advice.items[i]);
        fputc('\n', file);
    }
    if (counsel->advice.count)
        ct_print_paragraph(
            file, 0,
            "* marks the Pareto front: nothing is both faster and smaller. Time and bytes are for "
            "the whole run. ~ marks a size that is forecast from a sample.%s",
            counsel->shows_all
                ? ""
                : " Other codecs are shown only on the front; --all shows the rest.");
    else
        ct_print_paragraph(
            file, 0,
            "The recording has no compression whose bytes were seen, so there is no advice.");
    ct_print_losses(file, &counsel->survey->recording.losses, counsel->survey->recording.has_end);
}

static json_t *text_and_free(char *text)
{
    json_t *value = ct_jansson_text(text);
    free(text);
    return value;
}

static json_t *candidate_json(const struct ct_advice *advice, const struct ct_candidate *candidate)
{
    return json_pack(
        "{ss so so so so so so sb sb sb sb}", "name", candidate->name, "ratio",
        ct_jansson_number(true, advice->source->uncompressed / candidate->compressed),
        "compress_bytes_per_second",
        ct_jansson_number(true, round(speed_of(advice, candidate, COMPTRACE_COMPRESS))),
        "decompress_bytes_per_second",
        ct_jansson_number(true, round(speed_of(advice, candidate, COMPTRACE_DECOMPRESS))),
        "time_ns", ct_jansson_number(true, round(candidate->time_ns[COMPTRACE_COMPRESS])),
        "compressed_bytes", ct_jansson_number(true, round(candidate->compressed)), "sampled_bytes",
        ct_jansson_number(true, candidate->tried_bytes), "size_from_all_frames",
        candidate->is_size_exact, "pareto", candidate->is_on_front, "changes_format",
        candidate->changes_format, "current", candidate == advice->current);
}

static json_t *site_json(const struct ct_advice *advice)
{
    static const char *const goal_names[CT_GOALS] = { "fastest_no_larger", "smallest_no_slower",
                                                      "fastest_within_tolerance" };
    const struct ct_source *source = advice->source;
    const struct comptrace_site *site =
        source->site ? &source->site->public : &(struct comptrace_site){ 0 };
    json_t *object = json_object(), *candidates = json_array(), *goals = json_object();
    for (size_t i = 0; i < advice->candidates.count; i++)
        json_array_append_new(candidates, candidate_json(advice, advice->candidates.items[i]));
    for (enum ct_goal goal = 0; goal < CT_GOALS; goal++) {
        json_t *choice =
            advice->best[goal] ? candidate_json(advice, advice->best[goal]) : json_null();
        json_object_set_new(choice, "text", text_and_free(ct_recommendation(advice, goal)));
        json_object_set_new(goals, goal_names[goal], choice);
    }
    ct_json_add_origin(object, site);
    json_object_update_new(
        object, json_pack("{ss so so so so so so so}", "algorithm", advice->current->name, "frames",
                          ct_jansson_number(true, round(source->frames)), "uncompressed_bytes",
                          ct_jansson_number(true, round(source->uncompressed)), "compressed_bytes",
                          ct_jansson_number(true, round(source->compressed)), "time_ns",
                          ct_jansson_number(true, round(source->time_ns)), "recommendations", goals,
                          "caveats", text_and_free(ct_caveats(advice)), "candidates", candidates));
    return object;
}

void ct_print_advice_json(FILE *file, const struct ct_counsel *counsel)
{
    json_t *sites = json_array();
    for (size_t i = 0; i < counsel->advice.count; i++)
        json_array_append_new(sites, site_json(counsel->advice.items[i]));
    ct_json_print(file, json_pack("{sf sb so}", "tolerance", counsel->tolerance, "cut_off",
                                  !counsel->survey->recording.has_end, "sites", sites));
}
