#include "cli/formats/pages/advice_page.h"

#include <stdlib.h>

#include "base/clock.h"
#include "cli/formats/advice.h"
#include "cli/formats/advice_sentences.h"
#include "cli/formats/pages/page_frames.h"
#include "cli/formats/pages/printed_page.h"
#include "cli/formats/recording/losses.h"
#include "cli/support/embed.h"

CT_EMBED_TEXT(ct_advice_html, "advice.html");

static bool is_recommended(const struct ct_site_advice *site, const struct ct_candidate *candidate)
{
    return candidate == site->recommended[candidate->effort] ||
           candidate == site->best[CT_SMALLEST_NO_SLOWER];
}

static void put_choice(struct ct_json_writer *json, const struct ct_site_advice *site,
                       const struct ct_candidate *candidate)
{
    ct_json_begin_object(json, NULL);
    ct_json_candidate(json, site, candidate);
    ct_json_text(json, "codec", candidate->codec);
    ct_json_number(json, "bytes", candidate->compressed); /* not rounded, as in the text */
    ct_json_number(json, "compress_speed",
                   site->now.uncompressed * CT_NS_PER_SECOND /
                       candidate->cpu_ns[COMPTRACE_COMPRESS]);
    ct_json_number(json, "writing_ns", candidate->cpu_ns[COMPTRACE_COMPRESS]);
    ct_json_number(json, "reading_ns", site->reads * candidate->cpu_ns[COMPTRACE_DECOMPRESS]);
    ct_json_boolean(json, "rewrites", candidate->variation >= CT_OTHER_SETTING);
    ct_json_boolean(json, "rough", candidate->is_time_rough);
    ct_json_boolean(json, "likely", ct_is_likely_choice(site, candidate));
    ct_json_boolean(json, "recommended", is_recommended(site, candidate));
    ct_json_end_object(json);
}

static void put_site(struct ct_json_writer *json, const struct ct_advice *advice,
                     const struct ct_site_advice *site)
{
    const struct comptrace_site *origin =
        site->now.site ? &site->now.site->public
                       : &(struct comptrace_site){ .codec = site->current->name,
                                                   .level = COMPTRACE_LEVEL_UNKNOWN };
    char *description = ct_describe_site_cost(advice, site), setting[sizeof site->current->name];
    struct ct_text text = ct_text_over(setting, sizeof setting);
    ct_add_setting(&text, origin->codec, origin->level);
    ct_json_begin_object(json, NULL);
    ct_json_page_stack(json, &advice->places, origin);
    ct_json_text(json, "direction", ct_direction_names[site->direction]);
    ct_json_text(json, "setting", setting);
    ct_json_text(json, "time_name", site->is_cpu_unknown ? "elapsed time" : "CPU time");
    ct_json_text(json, "description", description);
    ct_json_text(json, "reads", ct_describe_reads(site).text);
    ct_json_text(json, "caveats", ct_caveats(site).text);
    ct_json_begin_array(json, "goals");
    struct ct_recommendations all = ct_recommendations_for(advice, site);
    for (size_t i = 0; i < all.count; i++) {
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "title", all.lines[i].title);
        ct_json_text(json, "text", all.lines[i].sentence.text);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
    ct_json_begin_array(json, "choices");
    for (size_t i = 0; i < site->candidates.count; i++)
        put_choice(json, site, site->candidates.items[i]);
    ct_json_end_array(json);
    ct_json_end_object(json);
    free(description);
}

/* What advice/advice.js draws. */
static void put_data(struct ct_json_writer *json, const void *content)
{
    const struct ct_advice *advice = content;
    struct ct_loss_sentences losses = ct_describe_losses(&advice->losses, advice->is_cut_off);
    ct_json_begin_array(json, "sites");
    for (size_t i = 0; i < advice->pieces.count; i++)
        put_site(json, advice, advice->pieces.items[i]);
    ct_json_end_array(json);
    ct_json_begin_array(json, "losses");
    for (size_t i = 0; i < losses.count; i++)
        ct_json_text(json, NULL, losses.text[i]);
    ct_json_end_array(json);
}

static void print_text(FILE *file, const void *advice)
{
    ct_print_advice_text(file, advice, true);
}

void ct_print_advice_page(FILE *file, const struct ct_advice *advice)
{
    static const struct ct_printed_page page = { ct_advice_html, "advice", print_text, put_data };
    ct_print_page(file, &page, advice);
}
