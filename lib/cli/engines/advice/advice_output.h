/* The advice as text, JSON or a page. */
#ifndef CT_CLI_ENGINES_ADVICE_ADVICE_OUTPUT_H
#define CT_CLI_ENGINES_ADVICE_ADVICE_OUTPUT_H

#include "cli/engines/advice/trials.h"

struct ct_counsel {
    const struct ct_survey *survey;
    struct ct_list advice; /* struct ct_advice, each with a current setting */
    double tolerance;
    bool shows_all; /* and not only the front */
};

void ct_print_advice_text(FILE *file, const struct ct_counsel *counsel);
void ct_print_advice_json(FILE *file, const struct ct_counsel *counsel);
void ct_print_advice_html(FILE *file, const struct ct_counsel *counsel);

/* What the formats share. The strings are to be freed. */
char *ct_describe_source(const struct ct_counsel *counsel, const struct ct_source *source);
char *ct_describe_goal(const struct ct_counsel *counsel, enum ct_goal goal);
char *ct_recommendation(const struct ct_advice *advice, enum ct_goal goal);
/* NULL if there is none. */
char *ct_caveats(const struct ct_advice *advice);

enum { CT_CANDIDATE_COLUMNS = 7 };
extern const char *const ct_candidate_headings[CT_CANDIDATE_COLUMNS + 1];
void ct_candidate_cells(const struct ct_advice *advice, const struct ct_candidate *candidate,
                        char cells[CT_CANDIDATE_COLUMNS][sizeof candidate->name + 16]);

#endif
