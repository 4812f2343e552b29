#include "cli/formats/pages/report_page.h"

#include "cli/formats/pages/page.h"
#include "cli/formats/pages/report_data.h"
#include "cli/model/missing_names.h"
#include "cli/support/embed.h"
#include "export/json.h"
#include "export/text.h"

/* A saved profile takes a kilobyte for each site, which a browser must read before it draws. */
enum { MOST_ATTACHED_SITES = 20000 };

CT_EMBED_TEXT(ct_report_html, "report.html");

static void write_text(struct ct_writer *writer, const void *snapshot)
{
    ct_write_text(writer, snapshot, CT_USUAL_STYLE);
}

/* The advice on debug files, which is added last, is no part of a saved profile. */
static void write_json(struct ct_writer *writer, const void *snapshot)
{
    comptrace_snapshot saved = *(const comptrace_snapshot *)snapshot;
    struct ct_list *notes = &saved.notes;
    if (notes->count && ct_is_advice_on_debug_files(notes->items[notes->count - 1]))
        notes->count--;
    ct_write_json(writer, &saved);
}

static void write_data(struct ct_writer *writer, const void *snapshot)
{
    ct_write_report_data(writer, snapshot);
}

void ct_write_html(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    static const struct ct_page page = { ct_report_html, "report", write_text, write_data };
    bool is_attached = snapshot->sites.count <= MOST_ATTACHED_SITES;
    ct_write_page_with(writer, &page,
                       &(struct ct_attachment){ "profile", is_attached ? write_json : NULL },
                       snapshot);
}
