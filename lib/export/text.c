#include "export/text.h"

#include "export/text_remarks.h"
#include "export/text_sites.h"
#include "export/text_totals.h"

enum { SCANNED_ROWS_FOR_EACH_SITE = 2 };

void ct_write_text(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                   struct ct_text_style style)
{
    struct ct_text_report report;
    if (ct_report_start(&report, writer, snapshot, style)) {
        ct_report_paragraph(&report, ct_report_title(&report));
        ct_write_unseen(&report);
        if (report.remarks.shown)
            ct_terminal_end_line(&report.terminal);
        if (ct_report_has_calls(&report))
            ct_write_findings(&report);
        ct_write_totals(&report, 0, SCANNED_ROWS_FOR_EACH_SITE * style.site_limit);
        ct_write_sites(&report);
        report.remarks.shown = 0;
        ct_write_legend(&report);
        ct_write_caveats(&report);
    }
    ct_report_finish(&report);
}
