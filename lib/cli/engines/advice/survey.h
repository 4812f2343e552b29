/* A recording's compressing sites, and what each cost in the whole run. */
#ifndef CT_CLI_ENGINES_ADVICE_SURVEY_H
#define CT_CLI_ENGINES_ADVICE_SURVEY_H

#include "cli/engines/coders/coder.h"
#include "cli/formats/recording/reader.h"

/* A frame belongs to the site of its first call with input. Sites that differ only in their window
 * are one. */
struct ct_source {
    const struct ct_site *site; /* NULL if the recording does not describe it */
    struct ct_recipe recipe;    /* of one of its frames */
    double frames, new_contexts, uncompressed, compressed, time_ns; /* for the whole run */
    double kept_bytes, kept_frames;
    bool has_flaws; /* some frames cannot be replayed whole */
};

struct ct_survey {
    const char *path;
    struct ct_recording recording; /* read to its end */
    struct ct_arena arena;
    struct ct_table by_site; /* from a site's id to its source */
    struct ct_list sources;  /* costliest first */
    double all_time_ns;
};

/* Whether it compressed bytes that we have, with a codec that we have. */
bool ct_can_be_tried(const struct ct_recorded_call *call);

/* This and the next read the whole file, and end the command if they cannot. */
void ct_survey(struct ct_survey *survey, const char *path);

/* Calls `visit` for each call of the source's frames from their first input on, until it returns
 * false. */
typedef bool ct_call_visitor(void *context, struct ct_recording *recording);
void ct_visit_source(struct ct_survey *survey, const struct ct_source *source,
                     ct_call_visitor *visit, void *context);

void ct_survey_free(struct ct_survey *survey);

#endif
