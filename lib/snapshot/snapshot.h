/*
 * A profile as plain, linked data: what the writers print and the command adds up. Strings,
 * modules and frames are interned, so equal ones have equal pointers.
 *
 * The functions that build it may be chained without checks. Once memory has run out they do
 * nothing, and ct_snapshot_finish says so.
 */
#ifndef CT_SNAPSHOT_SNAPSHOT_H
#define CT_SNAPSHOT_SNAPSHOT_H

#include "base/arena.h"
#include "comptrace.h"
#include "snapshot/groups.h"

/* A note that starts so tells of compression that is missing, and is shown before the figures. */
#define CT_UNSEEN_NOTE "Not seen: "

/* Among the options of a scan, even if it found nothing. */
#define CT_SCAN_OPTION "scan_period_ns"

struct ct_setting {
    const char *name, *value;
    bool is_number;
};

struct comptrace_snapshot {
    struct ct_arena arena;
    const char *host, *command; /* or NULL */
    uint64_t start_unix_ns, duration_ns;
    uint64_t cpu_ns; /* of all that was profiled, or 0 if unknown */
    uint64_t dropped_samples, damaged_sites;
    uint64_t lost_samples; /* of a scan, for want of room in the kernel's buffers */
    bool is_filtered;      /* the totals count calls whose sites were left out */
    /* struct ct_setting. A codec may have several versions. */
    struct ct_list options, tags, versions;
    struct ct_list notes;  /* char */
    struct ct_list totals; /* struct comptrace_total */
    struct ct_list modules, frames;
    struct ct_list sites;          /* struct ct_site */
    struct ct_table sites_by_key;  /* with `sites`, a struct ct_groups */
    struct ct_table stream_groups; /* from a group's number to a lower one that it has joined */
    struct ct_table strings, objects;
};

comptrace_snapshot *ct_snapshot_new(void);
void ct_snapshot_free(comptrace_snapshot *snapshot);

/* NULL stays NULL. */
const char *ct_snapshot_string(comptrace_snapshot *snapshot, const char *string);
const struct comptrace_module *ct_snapshot_module(comptrace_snapshot *snapshot, const char *path,
                                                  const char *build_id, struct ct_file_stamp stamp);
/* The frame's module must be this snapshot's. Its strings are copied. */
const struct comptrace_frame *ct_snapshot_frame(comptrace_snapshot *snapshot,
                                                const struct ct_frame *frame);
/*
 * Adds a site's figures to the equal site, which is made if there is none. Its frames must be this
 * snapshot's; the rest is copied.
 */
struct ct_site *ct_snapshot_add_site(comptrace_snapshot *snapshot, const struct ct_site *site,
                                     enum ct_arithmetic arithmetic);
void ct_snapshot_add_total(comptrace_snapshot *snapshot, const struct comptrace_total *total);
void ct_snapshot_add_note(comptrace_snapshot *snapshot, const char *note);
/* Whether it has a note that starts with CT_UNSEEN_NOTE, or one on a refused copy. */
bool ct_has_unseen(const comptrace_snapshot *snapshot);
void ct_snapshot_add_version(comptrace_snapshot *snapshot, const char *codec, const char *version);
/* A ct_option_visitor. */
void ct_snapshot_add_option(void *snapshot, const char *name, const char *value, bool is_number);
void ct_snapshot_add_tag(comptrace_snapshot *snapshot, const char *name, const char *value);
/* From the options or the tags; NULL if it is not known. */
const char *ct_setting_value(const struct ct_list *settings, const char *name);

/*
 * Gives each site its allowance: see unsampled.h. This is for one reading of a profile, or the
 * change between two. From then on the allowances are saved, and add up like any other variance.
 */
void ct_snapshot_allow_for_unsampled(comptrace_snapshot *snapshot);

/* Derives each site's figures, and sorts. Returns false if memory ran out at any point. */
bool ct_snapshot_finish(comptrace_snapshot *snapshot);

#endif
