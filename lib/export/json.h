/* The saved profile (doc/formats.md). The tables are shared with the command's reader. */
#ifndef CT_EXPORT_JSON_H
#define CT_EXPORT_JSON_H

#include "export/writer.h"
#include "snapshot/snapshot.h"

enum { CT_SAVED_VERSION = 2 };

/* NULL for the waste, the variances and the sampled sums, which are saved in objects. */
extern const char *const ct_sum_names[CT_SUM_COUNT];
extern const char *const ct_waste_sum_names[CT_WASTE_SUMS];

/* The flags that a site saves as `"name": true`. Ends with a NULL name. */
struct ct_flag_name {
    const char *name;
    enum comptrace_flag flag;
};
extern const struct ct_flag_name ct_flag_names[];

void ct_write_json(struct ct_writer *writer, const comptrace_snapshot *snapshot);

#endif
