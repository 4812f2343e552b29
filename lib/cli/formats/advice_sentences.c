#include "cli/formats/advice_sentences.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/support/figures.h"
#include "cli/support/flags.h"
#include "cli/support/strings.h"

__attribute__((format(printf, 2, 3))) static void say(struct ct_sentence *sentence,
                                                      const char *format, ...)
{
    size_t length = strlen(sentence->text);
    if (length && length + 1 < sizeof sentence->text)
        sentence->text[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence->text + length, sizeof sentence->text - length, format, arguments);
    va_end(arguments);
}

const char *ct_effort_name(enum ct_effort effort)
{
    static const char *const names[CT_EFFORTS] = { "setting", "library", "format" };
    return names[effort];
}

char *ct_describe_site_cost(const struct ct_advice *advice, const struct ct_site_advice *site)
{
    const struct ct_site_cost *now = &site->now;
    struct ct_sentence members = { "" };
    if (site->members.count > 1)
        say(&members,
            " That is at %s sites with this setting and like data; the costliest is below.",
            CT_NUMBER(site->members.count));
    return ct_asprintf("%s: %s in %s %s took %s of %s time, %s of the %sion time.%s",
                       now->site ? now->site->public.program : "An unknown site",
                       CT_BYTES(now->uncompressed), CT_NUMBER(now->frames),
                       now->frames < 1.5 ? "frame" : "frames", CT_TIME(now->cpu_ns),
                       site->is_cpu_unknown ? "elapsed" : "CPU",
                       CT_PERCENT(now->cpu_ns / advice->total_cpu_ns[site->direction]),
                       ct_direction_names[site->direction], members.text);
}

static struct ct_figure times(double reads)
{
    struct ct_figure figure = { "once" };
    if (fabs(reads - 1) >= 0.005)
        snprintf(figure.text, sizeof figure.text, reads < 100 ? "%.3g times" : "%.0f times", reads);
    return figure;
}

struct ct_sentence ct_describe_reads(const struct ct_site_advice *site)
{
    struct ct_sentence sentence = { "" };
    const char *source = site->are_reads_given ? "By --reads" : "In the recording";
    if (site->writer_number)
        say(&sentence, "It reads what #%zu wrote, whose advice counts these reads.%s",
            site->writer_number,
            site->candidates.count > 1 ? "" : " There is nothing to try at the reader alone.");
    else if (site->direction == COMPTRACE_DECOMPRESS)
        say(&sentence, "%s, its data is read %s. What a change would add to writing it counts too.",
            source, times(site->reads).text);
    else if (site->reads > 0)
        say(&sentence, "%s, its data is read %s. That takes %s, and counts too.", source,
            times(site->reads).text,
            CT_TIME(site->reads * site->current->cpu_ns[COMPTRACE_DECOMPRESS]));
    else if (site->are_reads_given)
        say(&sentence, "By --reads, its data is never read.");
    else
        say(&sentence, "The recording has no reads of its data, so none count; see --reads.");
    return sentence;
}

struct ct_sentence ct_describe_change(const struct ct_site_advice *site,
                                      const struct ct_candidate *to)
{
    const struct ct_candidate *from = site->current;
    struct ct_sentence sentence = { "" };
    double growth = to->compressed / from->compressed - 1, saved_ns = from->cost_ns - to->cost_ns;
    say(&sentence, "%s → %s saves %s of %s (%s) and", from->name, to->name, CT_TIME(saved_ns),
        CT_TIME(from->cost_ns), CT_PERCENT(saved_ns / from->cost_ns));
    if (to->variation < CT_OTHER_SETTING)
        say(&sentence, "keeps the bytes.");
    else
        say(&sentence, "%s %s bytes.", growth > 0 ? "adds" : "takes off", CT_PERCENT(fabs(growth)));
    if (to->is_time_rough)
        say(&sentence, "That time is rough; raise --budget.");
    if (to->variation < CT_OTHER_SETTING)
        return sentence;
    if (site->direction == COMPTRACE_DECOMPRESS)
        say(&sentence, "The writer must make this change.");
    else if (site->reads > 0)
        say(&sentence, "Writing goes from %s to %s, and reading from %s to %s.",
            CT_TIME(from->cpu_ns[COMPTRACE_COMPRESS]), CT_TIME(to->cpu_ns[COMPTRACE_COMPRESS]),
            CT_TIME(site->reads * from->cpu_ns[COMPTRACE_DECOMPRESS]),
            CT_TIME(site->reads * to->cpu_ns[COMPTRACE_DECOMPRESS]));
    return sentence;
}

static struct ct_sentence explain_absence(const struct ct_advice *advice,
                                          const struct ct_site_advice *site, enum ct_effort effort)
{
    struct ct_sentence sentence = { "" };
    bool has_lesser = false, was_tried = false;
    for (enum ct_effort lesser = 0; lesser < effort; lesser++)
        has_lesser |= site->recommended[lesser] != NULL;
    for (size_t i = 0; i < site->candidates.count; i++) {
        const struct ct_candidate *each = site->candidates.items[i];
        was_tried |= each->effort == effort && each != site->current;
    }
    if (effort == CT_NEW_LIBRARY && !site->other_libraries && !site->missing_libraries)
        say(&sentence, "comptrace knows of none.");
    else if (effort != CT_NEW_LIBRARY && site->writer_number)
        say(&sentence, "see #%zu.", site->writer_number);
    else if (effort == CT_NEW_FORMAT && !was_tried && advice->limits_formats && !site->untried)
        say(&sentence, "none is allowed.");
    else if (!was_tried)
        say(&sentence, site->untried ? "none was tried." : "there is none to try.");
    else
        say(&sentence, "none is clearly faster%s within %g%% more bytes.",
            has_lesser ? " than the above" : "", 100 * advice->tolerance);
    if (site->nearest[effort])
        say(&sentence, "Beyond that, %s", ct_describe_change(site, site->nearest[effort]).text);
    return sentence;
}

static void name_missing_libraries(struct ct_sentence *sentence, uint64_t missing)
{
    const char *names[CT_CODEC_ROWS + 1] = { 0 };
    for (size_t row = 0, count = 0; row < CT_CODEC_ROWS; row++)
        if (missing & ct_codec_bit(ct_codecs[row].number))
            names[count++] = ct_codecs[row].name;
    if (missing)
        say(sentence, "Not installed, and so not tried: %s.", ct_join_words(names, " and ").text);
}

struct ct_recommendations ct_recommendations_for(const struct ct_advice *advice,
                                                 const struct ct_site_advice *site)
{
    static const char *const titles[CT_EFFORTS] = { "A setting",
                                                    "Another library for the same format",
                                                    "A new format, which every reader must learn" };
    const struct ct_candidate *smallest = site->best[CT_SMALLEST_NO_SLOWER];
    if (site->writer_number && site->candidates.count == 1 && !site->missing_libraries)
        return (struct ct_recommendations){ .count = 0 };
    struct ct_recommendations all = { .count = CT_EFFORTS };
    for (enum ct_effort effort = 0; effort < CT_EFFORTS; effort++) {
        const struct ct_candidate *choice = site->recommended[effort];
        all.lines[effort].title = titles[effort];
        all.lines[effort].sentence =
            choice ? ct_describe_change(site, choice) : explain_absence(advice, site, effort);
        smallest = smallest == choice ? NULL : smallest;
    }
    name_missing_libraries(&all.lines[CT_NEW_LIBRARY].sentence, site->missing_libraries);
    if (smallest) {
        struct ct_sentence sentence = ct_describe_change(site, smallest);
        say(&sentence, "It takes a new %s.", ct_effort_name(smallest->effort));
        all.lines[all.count].title = "Smallest that is no slower";
        all.lines[all.count++].sentence = sentence;
    }
    return all;
}

struct ct_sentence ct_caveats(const struct ct_site_advice *site)
{
    struct ct_sentence all = { "" };
    if (site->is_dictionary_kept)
        say(&all, "The site has a dictionary. Other formats are measured without it.");
    else if (site->has_dictionary)
        say(&all, "The site has a dictionary, which was not seen, so all is measured without one.");
    if (site->has_workers)
        say(&all, site->is_cpu_unknown ? "The site has workers, so its time is largely waiting, "
                                         "and other codecs are tried without any."
                                       : "The site has workers, whose CPU time counts. Other "
                                         "codecs are tried without any.");
    if (site->has_context_per_frame)
        say(&all, "The site makes a context for each frame; new formats keep theirs.");
    if (site->untried)
        say(&all, "The slowest choices were not tried; raise --budget.");
    return all;
}
