#include "cli/engines/comparison/stack_distance.h"

#include <math.h>
#include <string.h>

#include "base/compiler.h"

enum { MAX_DEPTH = 64, MAX_ADAPTER_DEPTH = 3, LONG_STACK = 8 };
#define SLIGHT_DOUBT 0.01
#define REPLACED_FRAME 0.5

struct stack {
    const struct ct_lasting_frame *frames;
    size_t depth;
};

static bool mentions_codec(const char *name, const char *codec)
{
    static const struct {
        const char *codec, *word;
    } other_names[] = { { "zlib", "gz" },       { "zlib", "flate" },    { "zlib-ng", "gz" },
                        { "zlib-ng", "flate" }, { "libdeflate", "gz" }, { "libdeflate", "flate" },
                        { "xz", "lzma" },       { "bzip2", "bz" },      { "zstd", "zstandard" } };
    for (size_t i = 0; i < CT_COUNT(other_names); i++)
        if (strcmp(codec, other_names[i].codec) == 0 && strcasestr(name, other_names[i].word))
            return true;
    return strcasestr(name, codec);
}

/* A program often has a function for each codec, such as pack_zstd, under the real caller. */
static struct stack stack_of(const struct ct_subject *subject, bool without_adapter)
{
    const struct ct_caller *caller = subject->caller;
    size_t start = 0;
    for (size_t i = 0; without_adapter && i < MAX_ADAPTER_DEPTH && i + 1 < caller->depth; i++) {
        const struct ct_lasting_frame *frame = &caller->frames[i];
        bool is_programs_name = frame->is_unnamed && frame->library && !*frame->library;
        if (!is_programs_name && mentions_codec(frame->name, subject->codec))
            start = i + 1;
    }
    return (struct stack){ caller->frames + start, CT_MIN(caller->depth - start, MAX_DEPTH) };
}

static double frame_distance(const struct ct_lasting_frame *a, const struct ct_lasting_frame *b)
{
    /* Debug information may leave an inlined function's class out of its name. */
    if (!a->is_unnamed && !b->is_unnamed)
        return a->name == b->name || a->name == b->unqualified || a->unqualified == b->name
                   ? 0
                   : INFINITY;
    if (a->library != b->library)
        return INFINITY;
    /* Two places in one build may still be in one function. */
    return a->build != b->build ? SLIGHT_DOUBT : a->offset == b->offset ? 0 : CT_MISSING_FRAME;
}

/* A build without debug information shows no inlined frame. */
static double gap_distance(const struct ct_lasting_frame *frame)
{
    return frame->is_inlined ? SLIGHT_DOUBT : CT_MISSING_FRAME;
}

/* The least distance of two stacks' inner parts, by what was last: a pair, or a frame of one alone.
 */
struct alignment {
    double paired, only_first, only_second;
};

static double least(struct alignment alignment)
{
    return fmin(alignment.paired, fmin(alignment.only_first, alignment.only_second));
}

/* Gotoh's alignment. Up to the first pair is apart, since the innermost frames tell the most. */
static double align(struct stack a, struct stack b, double replaced_innermost, double replaced)
{
    const struct alignment none = { INFINITY, INFINITY, INFINITY };
    struct alignment row[MAX_DEPTH + 1];
    for (size_t j = 0; j <= MAX_DEPTH; j++)
        row[j] = none;
    double skipped_a = 0;
    for (size_t i = 0; i < a.depth; i++) {
        struct alignment diagonal = none;
        double gap_a = gap_distance(&a.frames[i]), skipped_b = 0;
        for (size_t j = 0; j < b.depth; j++) {
            const struct alignment above = row[j + 1], left = row[j];
            double gap_b = gap_distance(&b.frames[j]);
            double as_first_pair = skipped_a + skipped_b + (i && j ? replaced_innermost : 0);
            row[j + 1] = (struct alignment){
                fmin(least(diagonal), as_first_pair) + frame_distance(&a.frames[i], &b.frames[j]),
                fmin(fmin(above.paired, above.only_first), above.only_second + replaced) + gap_a,
                fmin(fmin(left.paired, left.only_second), left.only_first + replaced) + gap_b
            };
            diagonal = above;
            skipped_b += gap_b;
        }
        skipped_a += gap_a;
    }
    return least(row[b.depth]);
}

double ct_stack_distance(const struct ct_subject *one, const struct ct_subject *other,
                         bool has_same_bytes)
{
    struct stack a = stack_of(one, false), b = stack_of(other, false);
    size_t depth = CT_MIN(a.depth, b.depth);
    bool has_other_codec = one->codec != other->codec;
    double innermost = has_same_bytes && has_other_codec && depth > 2 ? REPLACED_FRAME : INFINITY;
    double replaced = has_same_bytes && depth >= LONG_STACK ? REPLACED_FRAME : INFINITY;
    double distance = align(a, b, innermost, replaced);
    if (!has_other_codec)
        return distance;
    return fmin(distance, SLIGHT_DOUBT + align(stack_of(one, true), stack_of(other, true),
                                               innermost, replaced));
}
