/* The advice as text or JSON. */
#ifndef CT_CLI_FORMATS_ADVICE_H
#define CT_CLI_FORMATS_ADVICE_H

#include "cli/model/advice.h"
#include "cli/support/json_writer.h"

/* Without `shows_all`, a candidate in another format is listed only if it is on the front. */
void ct_print_advice_text(FILE *file, const struct ct_advice *advice, bool shows_all);
void ct_print_advice_json(FILE *file, const struct ct_advice *advice);

/* The rest is shared with the advice page. */

struct ct_sentence {
    char text[512];
};

/* To be freed, since a program's name may be of any length. */
char *ct_describe_site_cost(const struct ct_advice *advice, const struct ct_site_advice *site);
struct ct_sentence ct_describe_goal(const struct ct_advice *advice, enum ct_goal goal);
struct ct_sentence ct_recommendation(const struct ct_site_advice *site, enum ct_goal goal);
/* Empty if there are none. */
struct ct_sentence ct_caveats(const struct ct_site_advice *site);

/* Adds a candidate's figures to the open object. */
void ct_json_candidate(struct ct_json_writer *json, const struct ct_site_advice *site,
                       const struct ct_candidate *candidate);

#endif
