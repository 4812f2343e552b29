/* A recording's compressing sites, and what each cost in the whole run. */
#ifndef CT_CLI_ENGINES_ADVICE_WORKLOAD_H
#define CT_CLI_ENGINES_ADVICE_WORKLOAD_H

#include "cli/engines/coders/coder.h"
#include "cli/formats/recording/reader.h"

/*
 * The codec frames of one site. A frame belongs to the site of its first call with input, and sites
 * that differ only in their window count as one.
 */
struct ct_site_load {
    const struct ct_site *site;        /* NULL if the recording does not describe it */
    struct ct_coder_settings settings; /* of one of its frames */
    double frames, new_contexts, uncompressed, compressed, cpu_ns; /* for the whole run */
    double elapsed_ns;                                             /* likewise */
    double recorded_bytes, recorded_frames; /* the part that the recording holds */
    bool is_incomplete;                     /* some frames cannot be replayed as they were made */
    bool is_cpu_unknown;                    /* `cpu_ns` holds elapsed time */
};

struct ct_workload {
    const char *path;
    struct ct_recording recording; /* read to its end */
    struct ct_arena arena;
    struct ct_table by_site; /* from a site's id to its load */
    struct ct_list loads;    /* costliest first */
    double total_cpu_ns;
};

/* Whether it compressed bytes that we have, with a codec that we have. */
bool ct_can_be_tried(const struct ct_recorded_call *call);

/* This and ct_visit_calls each read the whole file, and end the command if they cannot. */
void ct_workload_read(struct ct_workload *workload, const char *path);

/* Returns false to stop. */
typedef bool ct_call_visitor(void *context, struct ct_recording *recording);
/* Visits the calls of the load's frames, from each frame's first input on. */
void ct_visit_calls(struct ct_workload *workload, const struct ct_site_load *load,
                    ct_call_visitor *visit, void *context);

void ct_workload_free(struct ct_workload *workload);

#endif
