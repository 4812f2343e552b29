/* Which copies of the codecs a subject has, and whether comptrace can see each. */
#ifndef CT_CLI_ENGINES_DIAGNOSIS_DIAGNOSIS_H
#define CT_CLI_ENGINES_DIAGNOSIS_DIAGNOSIS_H

#include "cli/engines/diagnosis/subject.h"
#include "snapshot/snapshot.h"

struct ct_sighting {
    const char *codec;
    const struct ct_binary *holder;
    bool is_built_in;
    const char *way;    /* NULL if it cannot be seen */
    const char *advice; /* or NULL */
};

/* A list of struct ct_sighting, in the subject's arena. */
struct ct_list ct_diagnose(struct ct_subject *subject);

/* What keeps a preload out of the subject, as in "it is ...", or NULL. */
const char *ct_preload_barrier(const struct ct_subject *subject);
/* Whether the library or its archive is part of the subject as it is. */
bool ct_has_comptrace(const struct ct_subject *subject);

/* Adds a note for each codec of the program that cannot be seen. */
void ct_explain_empty_profile(comptrace_snapshot *snapshot, const char *program);

#endif
