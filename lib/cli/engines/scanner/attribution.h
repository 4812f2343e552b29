/* Whether a sampled stack is in a codec, and where the codec ends. See doc/scan.md. */
#ifndef CT_CLI_ENGINES_SCANNER_ATTRIBUTION_H
#define CT_CLI_ENGINES_SCANNER_ATTRIBUTION_H

#include "cli/launch/scan/walk.h"
#include "cli/symbols/references.h"
#include "cli/symbols/symbolizer.h"

/* What `run` and `attach` could do with the code, the best first. */
enum ct_reach { CT_WITHIN_REACH, CT_LACKS_NAMES, CT_OUT_OF_REACH };

/* The functions that a codec was inlined into, innermost first. */
struct ct_inliners {
    size_t count;
    struct ct_frame frames[];
};

struct ct_attribution {
    const char *codec; /* NULL if none was at work */
    const char *implementation;
    const struct ct_code_file *file; /* that holds this copy; NULL for a whole program */
    unsigned direction;
    enum ct_reach reach;
    bool is_whole_program;
    bool is_inferred; /* from what nameless code refers to */
    /* The site's stack is these, if any, and then the sample's from `first_caller` on. */
    const struct ct_inliners *inliners;
    size_t first_caller;
};

/* The `notes` of a struct ct_code_file. */
struct ct_file_notes {
    const struct ct_codec_info *library; /* if it is a codec's */
    size_t understood_points;
    struct ct_nameless_functions functions;
    uint64_t nameless_samples; /* that ended in it, and were put down to no codec */
    uint64_t inferred_codecs;  /* a ct_codec_bit for each that was found without names */
    const char *inlined_codec; /* as in struct ct_references */
    bool is_held;
};

/* Starts zeroed, but for the symbolizer. */
struct ct_attributor {
    struct ct_symbolizer *symbolizer;
    struct ct_arena arena;
    struct ct_table inliners;
};

/* Call this before the next, for the points that are new. It reads their names a file at a time. */
void ct_understand_points(struct ct_attributor *attributor, const struct ct_code_files *files);

/* For a stack that was sampled so many times. */
struct ct_attribution ct_attribute(const struct ct_program *program,
                                   struct ct_code_point *const *stack, size_t depth,
                                   bool is_in_kernel, uint64_t samples);

void ct_attributor_free(struct ct_attributor *attributor, const struct ct_code_files *files);

#endif
