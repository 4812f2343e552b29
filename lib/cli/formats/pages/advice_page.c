#include "cli/formats/pages/advice_page.h"

#include <stdlib.h>

#include "base/clock.h"
#include "cli/formats/advice.h"
#include "cli/formats/advice_sentences.h"
#include "cli/formats/pages/page.h"
#include "cli/formats/recording/losses.h"
#include "cli/support/embed.h"
#include "cli/support/memory.h"

CT_EMBED_TEXT(ct_advice_html, "advice.html");

static void put_site(struct ct_json_writer *json, const struct ct_advice *advice,
                     const struct ct_site_advice *site)
{
    char *description = ct_describe_site_cost(advice, site);
    ct_json_begin_object(json, NULL);
    ct_json_advised_site(json, &site->now);
    ct_json_text(json, "direction", ct_direction_names[site->direction]);
    ct_json_text(json, "algorithm", site->current->name);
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
    for (size_t i = 0; i < site->candidates.count; i++) {
        const struct ct_candidate *candidate = site->candidates.items[i];
        ct_json_begin_object(json, NULL);
        ct_json_candidate(json, site, candidate);
        ct_json_text(json, "codec", candidate->codec);
        double scaled_bytes = site->now.uncompressed * CT_NS_PER_SECOND;
        ct_json_number(json, "compress_speed",
                       scaled_bytes / candidate->cpu_ns[COMPTRACE_COMPRESS]);
        ct_json_number(json, "speed", scaled_bytes / candidate->cost_ns);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
    ct_json_end_object(json);
    free(description);
}

/* What advice/advice.js draws. */
static void print_data(FILE *file, const struct ct_advice *advice)
{
    struct ct_loss_sentences losses = ct_describe_losses(&advice->losses, advice->is_cut_off);
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_ONE_LINE);
    ct_json_begin_object(json, NULL);
    ct_json_begin_array(json, "codecs");
    for (size_t row = 0; row < CT_CODEC_ROWS; row++)
        ct_json_text(json, NULL, ct_codecs[row].name);
    ct_json_end_array(json);
    ct_json_begin_array(json, "sites");
    for (size_t i = 0; i < advice->pieces.count; i++)
        put_site(json, advice, advice->pieces.items[i]);
    ct_json_end_array(json);
    ct_json_begin_array(json, "losses");
    for (size_t i = 0; i < losses.count; i++)
        ct_json_text(json, NULL, losses.text[i]);
    ct_json_end_array(json);
    ct_json_end_object(json);
    ct_json_finish(json);
}

static ssize_t forward_to_writer(void *writer, const char *bytes, size_t size)
{
    ct_put_bytes(writer, bytes, size);
    return (ssize_t)size;
}

static FILE *open_writer(struct ct_writer *writer)
{
    return ct_check_alloc(
        fopencookie(writer, "w", (cookie_io_functions_t){ .write = forward_to_writer }));
}

static void write_text(struct ct_writer *writer, const void *advice)
{
    FILE *file = open_writer(writer);
    ct_print_advice_text(file, advice, true);
    fclose(file);
}

static void write_json(struct ct_writer *writer, const void *advice)
{
    FILE *file = open_writer(writer);
    print_data(file, advice);
    fclose(file);
}

void ct_print_advice_page(FILE *file, const struct ct_advice *advice)
{
    static const struct ct_page page = { ct_advice_html, "advice", write_text, write_json };
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, file);
    ct_write_page(&writer, &page, advice);
    ct_writer_finish(&writer);
}
