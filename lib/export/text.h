/* The report for people. */
#ifndef CT_EXPORT_TEXT_H
#define CT_EXPORT_TEXT_H

#include "export/text_stack.h"

/* A limit of 0 shows everything. */
struct ct_text_style {
    size_t width, site_limit, frame_limit;
};

#define CT_USUAL_STYLE ((struct ct_text_style){ CT_USUAL_TERMINAL, 10, 12 })
/* For the summary at the end of a program's own output. */
#define CT_BRIEF_STYLE ((struct ct_text_style){ CT_USUAL_TERMINAL, 5, 8 })

void ct_write_text(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                   struct ct_text_style style);

#endif
