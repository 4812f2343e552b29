/* The advice in words, for the text, the JSON and the page. */
#ifndef CT_CLI_FORMATS_ADVICE_SENTENCES_H
#define CT_CLI_FORMATS_ADVICE_SENTENCES_H

#include "cli/model/advice.h"

struct ct_sentence {
    char text[512];
};

/* To be freed, since a program's name may be of any length. */
char *ct_describe_site_cost(const struct ct_advice *advice, const struct ct_site_advice *site);
/* What the other side of the data does, and how that counts. */
struct ct_sentence ct_describe_reads(const struct ct_site_advice *site);
struct ct_sentence ct_describe_change(const struct ct_site_advice *site,
                                      const struct ct_candidate *to);
/* Empty if there are none. */
struct ct_sentence ct_caveats(const struct ct_site_advice *site);

/*
 * A line for each effort, from the least, and one more if a choice saves bytes for nothing. None
 * for a reader that only its writer can help.
 */
struct ct_recommendations {
    struct {
        const char *title;
        struct ct_sentence sentence;
    } lines[CT_EFFORTS + 1];
    size_t count;
};

struct ct_recommendations ct_recommendations_for(const struct ct_advice *advice,
                                                 const struct ct_site_advice *site);

/* One word: "setting", "library" or "format". */
const char *ct_effort_name(enum ct_effort effort);

#endif
