/* Choosing among a site's measured candidates. */
#ifndef CT_CLI_ENGINES_ADVICE_RANKING_H
#define CT_CLI_ENGINES_ADVICE_RANKING_H

#include "cli/model/advice.h"

/* Works out the candidates' costs, sorts them, and chooses anew. */
void ct_rank_candidates(struct ct_arena *arena, struct ct_site_advice *advice, double tolerance);

/* A compressing member's part of the advice, ranked by compression alone. */
struct ct_site_advice *ct_advice_for_member(struct ct_arena *arena,
                                            const struct ct_site_advice *advice,
                                            const struct ct_site_cost *member, double tolerance);

#endif
