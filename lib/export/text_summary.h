/* The answer on one screen: how much the codecs take, which lines waste it, and what to change. */
#ifndef CT_EXPORT_TEXT_SUMMARY_H
#define CT_EXPORT_TEXT_SUMMARY_H

#include "export/writer.h"

/* The lines leave room for two more of the caller's, on a screen of 45. */
enum { CT_SUMMARY_WIDTH = 100, CT_SUMMARY_LINES = 43, CT_STEP_INDENT = 2 };

enum ct_step_condition { CT_ALWAYS, CT_IF_WORTH_FIXING, CT_IF_LEVEL_IS_COSTLY };

struct ct_next_step {
    enum ct_step_condition condition;
    const char *command; /* for a shell; or NULL, and then the purpose is a sentence */
    const char *purpose; /* a list of steps ends at one without */
};

/* `width` is the terminal's, and only ever narrows it. */
void ct_write_summary(struct ct_writer *writer, const comptrace_snapshot *snapshot, size_t width,
                      const struct ct_next_step *steps);

#endif
