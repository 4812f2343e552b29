/* Looking up a site's labels, of which its thread's name is one. */
#ifndef CT_CLI_MODEL_LABELS_H
#define CT_CLI_MODEL_LABELS_H

#include "snapshot/snapshot.h"

/* Both give NULL if the site has none. */
const char *ct_site_label(const struct comptrace_site *site, const char *key);
const char *ct_site_thread(const struct comptrace_site *site);

/* Whether it has sites, and none has the label. Whoever asked for it is then told so. */
bool ct_lacks_label(const comptrace_snapshot *snapshot, const char *key, bool is_prefix);
bool ct_lacks_thread_names(const comptrace_snapshot *snapshot);
#define CT_NO_THREAD_NAMES                                                                         \
    "No site has a thread's name. Profile with `--threads on`, or with COMPTRACE_THREADS=on."

#endif
