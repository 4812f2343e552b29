/* A recording's sites, and what each cost in the whole run. */
#ifndef CT_CLI_ENGINES_ADVICE_WORKLOAD_H
#define CT_CLI_ENGINES_ADVICE_WORKLOAD_H

#include "cli/engines/advice/site_load.h"
#include "cli/formats/recording/reader.h"

struct ct_workload {
    const char *path;
    struct ct_supplements supplements;
    struct ct_recording recording; /* read to its end */
    struct ct_arena arena;
    struct ct_table by_site; /* from a site's id to its load */
    struct ct_list groups;   /* a load for each group of like sites, costliest first */
    double total_cpu_ns[CT_DIRECTIONS];
};

/* Whether we have its bytes and its codec. */
bool ct_can_be_tried(const struct ct_recorded_call *call);

/* This and ct_visit_calls each read the whole file, and end the command if they cannot. */
void ct_workload_read(struct ct_workload *workload, const char *path);

/* Returns false to stop. */
typedef bool ct_call_visitor(void *context, struct ct_recording *recording);
/* Visits the calls of the group's frames, from each frame's first uncompressed bytes on. */
void ct_visit_calls(struct ct_workload *workload, const struct ct_site_load *group,
                    ct_call_visitor *visit, void *context);

void ct_workload_free(struct ct_workload *workload);

#endif
