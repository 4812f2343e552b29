#include "cli/formats/pages/report_page.h"

#include "cli/formats/pages/page.h"
#include "cli/support/embed.h"
#include "export/json.h"
#include "export/text.h"

CT_EMBED_TEXT(ct_report_html, "report.html");

static void write_text(struct ct_writer *writer, const void *snapshot)
{
    ct_write_text(writer, snapshot, CT_USUAL_STYLE);
}

static void write_json(struct ct_writer *writer, const void *snapshot)
{
    ct_write_json(writer, snapshot);
}

void ct_write_html(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    static const struct ct_page page = { ct_report_html, "profile", write_text, write_json };
    ct_write_page(writer, &page, snapshot);
}
