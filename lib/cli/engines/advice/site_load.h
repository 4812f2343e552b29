/* What a site, or a group of like sites, did in the whole run. */
#ifndef CT_CLI_ENGINES_ADVICE_SITE_LOAD_H
#define CT_CLI_ENGINES_ADVICE_SITE_LOAD_H

#include "cli/engines/coders/coder.h"
#include "snapshot/snapshot.h"

enum { CT_BYTE_RANGES = 32 };

/*
 * A codec frame belongs to the site of its first call with uncompressed bytes, and sites that
 * differ only in their window count as one.
 */
struct ct_site_load {
    const struct ct_site *site;        /* NULL if the recording does not describe it */
    struct ct_coder_settings settings; /* of one of its frames */
    double frames, new_contexts, uncompressed, compressed, cpu_ns, elapsed_ns;
    double scale;                           /* what those were multiplied by, for lost calls */
    double recorded_bytes, recorded_frames; /* the part that the recording holds */
    double byte_values[CT_BYTE_RANGES];     /* a histogram of some of its uncompressed bytes */
    bool has_split_frames;                  /* some take or give their bytes in several calls */
    bool is_incomplete;                     /* some frames cannot be replayed as they were made */
    bool is_cpu_unknown;                    /* `cpu_ns` holds elapsed time */

    /* Of a compressing site: the decompression of what it wrote. */
    double read_bytes, read_cpu_ns;
    /* Of a decompressing site: the bytes that were read for the first time, and those that a
     * recorded site wrote. */
    double new_bytes, own_bytes;
    struct ct_site_load *writer; /* of most of the latter, or NULL */

    struct ct_site_load *sum; /* the load that this one was added to, or NULL */
    struct ct_list members;   /* of a group: its sites' loads, costliest first */
};

static inline enum comptrace_direction ct_direction_of(const struct ct_site_load *load)
{
    return load->settings.call.direction;
}

static inline struct ct_site_load *ct_outermost_sum(struct ct_site_load *load)
{
    while (load && load->sum)
        load = load->sum;
    return load;
}

/* False for large frames, beside which a new context costs too little to matter. */
bool ct_has_context_per_frame(const struct ct_site_load *load);

void ct_count_byte_values(struct ct_site_load *load, const char *bytes, size_t size);
void ct_add_load(struct ct_site_load *sum, const struct ct_site_load *part);

/* Returns a load for each group of sites with one setting and like data. Sorts both by cost. */
struct ct_list ct_group_like_loads(struct ct_arena *arena, struct ct_list *loads);

#endif
