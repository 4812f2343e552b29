/* What `diff` found, as plain data. */
#ifndef CT_CLI_MODEL_COMPARISON_H
#define CT_CLI_MODEL_COMPARISON_H

#include "base/arena.h"
#include "catalog/findings.h"
#include "snapshot/site.h"

enum ct_side { CT_OLD, CT_NEW, CT_SIDES };

/* The quantities before the ratio are those of enum ct_sum. */
enum ct_quantity {
    CT_RATIO_QUANTITY = CT_ESTIMATES,
    CT_TIME_PER_BYTE, /* the comparison's time, for each uncompressed byte */
    CT_QUANTITIES
};

/* Why a difference was not tested. */
enum ct_obstacle { CT_NO_OBSTACLE, CT_NEEDS_REPEATS, CT_TOO_FEW_SAMPLES, CT_TABLE_WAS_FULL };

/* Of one quantity's mean, from the old runs to the new. */
struct ct_difference {
    enum ct_obstacle obstacle;
    bool is_known, is_significant;
    bool is_regression; /* significantly worse, by more than the limit */
    double old, new;
    double low, high; /* the 95% interval of the change, or NAN if `old` is 0 */
    double p_value, adjusted_p_value;
    double weight; /* its share of the chance of a false alarm */
    /* Of a ratio or a time per byte over many sites, had the old runs their new bytes; or NAN. */
    double change_at_same_mix;
};

/* As a fraction. It is not finite if the old figure is 0. */
static inline double ct_change_of(const struct ct_difference *difference)
{
    return difference->new / difference->old - 1;
}

/* A frame in terms that hold across builds. Its strings are interned. */
struct ct_lasting_frame {
    const char *name;        /* without return type, parameters and template arguments */
    const char *unqualified; /* the end of that, without a namespace or class */
    const char *library;     /* "" in a program's own file, and NULL if it is in no file */
    uint64_t build, offset;  /* a hash of its file's identity, and its place there */
    bool is_inlined;
    bool is_unnamed; /* `name` is then that of its file */
};

/* Who called the codec. */
struct ct_caller {
    const char *name; /* all of the below, with the functions' full names */
    const char *program;
    const char *labels;  /* each with a space in front */
    const char *offsets; /* what tells it from others of its name, or "" if nothing need */
    struct ct_lasting_frame *frames; /* the user's, innermost first */
    size_t depth, named_frames;
};

/* How a site of the old runs was found in the new ones, from the surest way to the least sure. */
enum ct_match { CT_BY_NAME, CT_BY_ADDRESS, CT_BY_SIMILAR_STACK, CT_BY_WORK };

enum ct_comparison_scope { CT_BOTH_DIRECTIONS, CT_ALL_CODECS, CT_ONE_CODEC, CT_ONE_SITE };

/* A row's costliest site on one side. It is all zero on a side that lacks the row. */
struct ct_row_side {
    const char *codec, *algorithm;
    int32_t level;
    const struct ct_caller *caller;
    bool has_other_codecs, has_other_algorithms;
};

struct ct_comparison_row {
    enum ct_comparison_scope scope;
    const char *codec; /* "all" for all of them; of a site, the new one */
    enum comptrace_direction direction;
    const struct ct_caller *caller; /* of a site: of the side that has more names */
    const char *site_name;          /* the caller's name, with its offsets if it has namesakes */
    struct ct_row_side sides[CT_SIDES];
    bool is_present[CT_SIDES];
    enum ct_match match;
    bool has_other_stacks; /* it includes other sites that work on the same streams */
    bool is_small;         /* a site with under 1% of both time and bytes, on both sides */
    bool has_moved_sites;  /* a codec that a site has changed to or from */
    double cost_ns;        /* the larger of its two times */
    struct ct_difference differences[CT_QUANTITIES];
};

static inline bool ct_is_on_both_sides(const struct ct_comparison_row *row)
{
    return row->is_present[CT_OLD] && row->is_present[CT_NEW];
}

/* What may be a regression. */
enum ct_criterion {
    CT_JUDGE_ALL,
    CT_JUDGE_PER_BYTE,
    CT_JUDGE_TIME_PER_BYTE,
    CT_JUDGE_RATIO,
    CT_JUDGE_TIME
};

struct ct_limit {
    double worsening; /* a fraction, or infinite for none */
    enum ct_criterion criterion;
};

struct ct_comparison {
    struct ct_list rows; /* codecs first, and then the sites by their cost */
    /* These may be NULL. Each is one of `rows`, or stands for several. */
    const struct ct_comparison_row *whole, *directions[CT_DIRECTIONS];
    size_t runs[CT_SIDES];
    struct ct_limit limit;
    size_t regressions;
    bool has_scan;   /* so only CPU time is compared */
    bool has_unseen; /* a run says that it could not see some compression */
    double savings_ns[CT_FINDING_KINDS][CT_SIDES]; /* of each kind's findings, in the mean run */
    enum ct_sum time; /* CT_SUM_CPU if every run has it, and otherwise CT_SUM_TIME */
};

/* Of the two times, only one is shown and can be a regression. */
static inline bool ct_is_shown(const struct ct_comparison *comparison, int quantity)
{
    return quantity == (int)comparison->time || (quantity != CT_SUM_TIME && quantity != CT_SUM_CPU);
}

#endif
