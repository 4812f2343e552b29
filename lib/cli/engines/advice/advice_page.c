/* The advice as a page without scripts, with a plot of ratio against speed for each site. */
#include <math.h>

#include "cli/engines/advice/advice_output.h"
#include "cli/model/frame_names.h"
#include "cli/support/strings.h"

enum { LEFT = 56, RIGHT = 730, TOP = 20, BOTTOM = 330, FRAMES_SHOWN = 8, RATIO_STEPS = 5 };

static const char page_start[] =
    "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
    "content=\"width=device-width\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<title>comptrace advise</title>\n<style>\n"
    ":root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }\n"
    "body { max-width: 52em; margin: 2em auto; padding: 0 1em }\n"
    "pre { overflow-x: auto; opacity: .75 } td, th { padding: .1em .7em; text-align: right; "
    "white-space: pre }\n"
    "td:first-child, th:first-child { text-align: left } .off { opacity: .6 }\n"
    "svg { width: 100%; font-size: 12px } text { fill: currentColor } .table { stroke: #8884 } "
    ".front { fill: none; stroke: #888 }\n"
    "</style>\n<h1>What another codec or level would save</h1>\n";

static const char *const colours[CT_FIRST_CUSTOM_CODEC] = { "#3b82f6", "#ef4444", "#f59e0b",
                                                            "#10b981", "#a855f7", "#06b6d4",
                                                            "#84cc16", "#ec4899" };

static void print_text(FILE *file, const char *text)
{
    char *shown = ct_printable_copy(text);
    for (const char *c = shown; *c; c++)
        fprintf(file, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
    free(shown);
}

static void print_element(FILE *file, const char *tag, char *text)
{
    if (text) {
        fprintf(file, "<%s>", tag);
        print_text(file, text);
        fprintf(file, "</%s>\n", tag);
    }
    free(text);
}

struct scales {
    const struct ct_source *source;
    double lowest_power, highest_power, highest_ratio; /* the first two of ten, in MB/s */
};

static double power_of(const struct scales *scales, const struct ct_candidate *candidate)
{
    return log10(1e3 * scales->source->uncompressed /
                 CT_MAX(candidate->time_ns[COMPTRACE_COMPRESS], 1));
}

static double x_at(const struct scales *scales, double power)
{
    return LEFT + (RIGHT - LEFT) * (power - scales->lowest_power) /
                      (scales->highest_power - scales->lowest_power);
}

static double y_of(const struct scales *scales, const struct ct_candidate *candidate)
{
    return BOTTOM - (BOTTOM - TOP) * scales->source->uncompressed / candidate->compressed /
                        scales->highest_ratio;
}

static struct scales print_axes(FILE *file, const struct ct_advice *advice)
{
    struct scales scales = { advice->source, INFINITY, -INFINITY, 1 };
    for (size_t i = 0; i < advice->candidates.count; i++) {
        const struct ct_candidate *candidate = advice->candidates.items[i];
        if (candidate->variation == CT_NO_COMPRESSION)
            continue;
        scales.lowest_power = fmin(scales.lowest_power, floor(power_of(&scales, candidate)));
        scales.highest_power = fmax(scales.highest_power, floor(power_of(&scales, candidate)) + 1);
        scales.highest_ratio =
            fmax(scales.highest_ratio, 1.1 * advice->source->uncompressed / candidate->compressed);
    }
    scales.highest_ratio = RATIO_STEPS * ceil(2 * scales.highest_ratio / RATIO_STEPS) / 2;
    for (int power = (int)scales.lowest_power; power <= (int)scales.highest_power; power++)
        fprintf(file,
                "<path class=\"table\" d=\"M%1$.0f %2$dV%3$d\"/><text x=\"%1$.0f\" y=\"%3$d\" "
                "dy=\"16\" text-anchor=\"middle\">%4$g</text>\n",
                x_at(&scales, power), TOP, BOTTOM, pow(10, power));
    for (int step = 0; step <= RATIO_STEPS; step++)
        fprintf(
            file,
            "<path class=\"table\" d=\"M%2$d %1$dH%3$d\"/><text x=\"%2$d\" y=\"%1$d\" dx=\"-6\" "
            "dy=\"4\" text-anchor=\"end\">%4$gx</text>\n",
            BOTTOM - (BOTTOM - TOP) * step / RATIO_STEPS, LEFT, RIGHT,
            scales.highest_ratio * step / RATIO_STEPS);
    fprintf(file,
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">ratio against compression speed in "
            "MB/s; the line is the Pareto front, the ring is now</text>\n",
            (LEFT + RIGHT) / 2, BOTTOM + 38);
    for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++)
        fprintf(file,
                "<circle cx=\"%1$u\" cy=\"%2$d\" r=\"4\" fill=\"%3$s\"/><text x=\"%1$u\" "
                "y=\"%2$d\" dx=\"8\" dy=\"4\">%4$s</text>\n",
                LEFT + 40 + 78 * codec, BOTTOM + 56, colours[codec], ct_codec_names[codec]);
    return scales;
}

static void print_plot(FILE *file, const struct ct_advice *advice)
{
    fputs("<svg viewBox=\"0 0 780 400\" role=\"img\" aria-label=\"Ratio against speed\">\n", file);
    struct scales scales = print_axes(file, advice);
    fputs("<polyline class=\"front\" points=\"", file);
    for (size_t i = 0; i < advice->candidates.count; i++) {
        const struct ct_candidate *candidate = advice->candidates.items[i];
        if (candidate->is_on_front && candidate->variation != CT_NO_COMPRESSION)
            fprintf(file, "%.0f,%.0f ", x_at(&scales, power_of(&scales, candidate)),
                    y_of(&scales, candidate));
    }
    fputs("\"/>\n", file);
    double labelled_y = INFINITY;
    for (size_t i = 0; i < advice->candidates.count; i++) {
        const struct ct_candidate *candidate = advice->candidates.items[i];
        double x = x_at(&scales, power_of(&scales, candidate)), y = y_of(&scales, candidate);
        if (candidate->variation == CT_NO_COMPRESSION)
            continue;
        fprintf(file,
                "<circle cx=\"%.0f\" cy=\"%.0f\" r=\"4\" fill=\"%s\"><title>%s</title></circle>\n",
                x, y, colours[candidate->recipe.like.codec], candidate->name);
        if (candidate == advice->current)
            fprintf(
                file,
                "<circle cx=\"%.0f\" cy=\"%.0f\" r=\"9\" fill=\"none\" stroke=\"currentColor\"/>\n",
                x, y);
        if (candidate->is_on_front && y < labelled_y - 11)
            fprintf(file, "<text x=\"%.0f\" y=\"%.0f\" dx=\"7\" dy=\"-5\">%s</text>\n", x,
                    labelled_y = y, candidate->name);
    }
    fputs("</svg>\n", file);
}

static void print_table(FILE *file, const struct ct_advice *advice)
{
    fputs("<table><tr>", file);
    for (size_t column = 0; column < CT_CANDIDATE_COLUMNS; column++)
        fprintf(file, "<th>%s", ct_candidate_headings[column]);
    for (size_t i = 0; i < advice->candidates.count; i++) {
        const struct ct_candidate *candidate = advice->candidates.items[i];
        char cells[CT_CANDIDATE_COLUMNS][sizeof candidate->name + 16];
        ct_candidate_cells(advice, candidate, cells);
        fputs(candidate->is_on_front || candidate == advice->current ? "\n<tr>"
                                                                     : "\n<tr class=\"off\">",
              file);
        for (size_t column = 0; column < CT_CANDIDATE_COLUMNS; column++)
            fprintf(file, "<td>%s", cells[column]);
    }
    fputs("</table>\n", file);
}

void ct_print_advice_html(FILE *file, const struct ct_counsel *counsel)
{
    fputs(page_start, file);
    for (size_t i = 0; i < counsel->advice.count; i++) {
        const struct ct_advice *advice = counsel->advice.items[i];
        const struct ct_site *site = advice->source->site;
        print_element(file, "h2", ct_asprintf("#%zu %s", i + 1, advice->current->name));
        print_element(file, "p", ct_describe_source(counsel, advice->source));
        fputs("<pre>", file);
        for (size_t depth = 0; site && depth < CT_MIN(site->public.depth, FRAMES_SHOWN); depth++) {
            print_text(file,
                       ct_frame_name(site->public.stack[depth], (char[CT_FRAME_NAME_SIZE]){ 0 }));
            fputc('\n', file);
        }
        fputs("</pre><dl>\n", file);
        for (enum ct_goal goal = 0; goal < CT_GOALS; goal++) {
            print_element(file, "dt", ct_describe_goal(counsel, goal));
            print_element(file, "dd", ct_recommendation(advice, goal));
        }
        fputs("</dl>\n", file);
        print_element(file, "p", ct_caveats(advice));
        print_plot(file, advice);
        print_table(file, advice);
    }
    fputs(counsel->advice.count ? "<p>* marks the Pareto front, and ~ a size that is forecast from "
                                  "a sample. Time and bytes are for the whole run.</p>\n<p>"
                                : "<p>The recording has no compression whose bytes were seen, so "
                                  "there is no advice.</p>\n<p>",
          file);
    ct_print_losses(file, &counsel->survey->recording.losses, counsel->survey->recording.has_end);
    fputs("</p></html>\n", file);
}
