/* The advice as text or JSON. */
#ifndef CT_CLI_FORMATS_ADVICE_H
#define CT_CLI_FORMATS_ADVICE_H

#include "cli/model/advice.h"
#include "cli/support/json_writer.h"

/* Without `shows_all`, a candidate in another format is listed only if it is on the front. */
void ct_print_advice_text(FILE *file, const struct ct_advice *advice, bool shows_all);
void ct_print_advice_json(FILE *file, const struct ct_advice *advice);

/* Whether it is listed without `shows_all`. */
bool ct_is_likely_choice(const struct ct_site_advice *site, const struct ct_candidate *candidate);

/* Adds to the open object, for the advice page too. */
void ct_json_candidate(struct ct_json_writer *json, const struct ct_site_advice *site,
                       const struct ct_candidate *candidate);

#endif
