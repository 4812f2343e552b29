#include "cli/engines/advice/ranking.h"

#include <string.h>

#include "base/compiler.h"
#include "cli/support/memory.h"

/* A smaller gain is noise, or not worth a change. */
#define MIN_TIME_GAIN 0.05
#define MIN_ROUGH_TIME_GAIN 0.25
#define MIN_SIZE_GAIN 0.005

/*
 * A reader's advice is charged with what its writer would pay on top. It gets no credit for what
 * the writer would save, since that one's setting is a guess.
 */
static double cost_of(const struct ct_site_advice *advice, const struct ct_candidate *candidate)
{
    double writing_ns = candidate->cpu_ns[COMPTRACE_COMPRESS],
           reading_ns = candidate->cpu_ns[COMPTRACE_DECOMPRESS];
    if (advice->direction == COMPTRACE_COMPRESS)
        return writing_ns + advice->reads * reading_ns;
    return reading_ns +
           CT_MAX(writing_ns - advice->current->cpu_ns[COMPTRACE_COMPRESS], 0) / advice->reads;
}

static bool is_cheaper(const void *candidate, const void *other)
{
    return ((const struct ct_candidate *)candidate)->cost_ns <
           ((const struct ct_candidate *)other)->cost_ns;
}

static bool is_clearly_cheaper(const struct ct_candidate *candidate,
                               const struct ct_candidate *other)
{
    double gain = candidate->is_time_rough ? MIN_ROUGH_TIME_GAIN : MIN_TIME_GAIN;
    return candidate->cost_ns < (1 - gain) * other->cost_ns;
}

static void choose_by_goal(struct ct_site_advice *advice, double tolerance)
{
    const struct ct_candidate *current = advice->current, *smaller = NULL, **best = advice->best;
    memset(advice->best, 0, sizeof advice->best);
    for (size_t i = 0; i < advice->candidates.count; i++) {
        struct ct_candidate *each = advice->candidates.items[i];
        double size = each->compressed / current->compressed;
        bool saves = is_clearly_cheaper(each, current);
        each->is_on_front = !smaller || each->compressed < smaller->compressed;
        smaller = each->is_on_front ? each : smaller;
        if (!best[CT_FASTEST_NO_LARGER] && saves && size <= 1)
            best[CT_FASTEST_NO_LARGER] = each;
        if (!best[CT_FASTEST_WITHIN_TOLERANCE] && saves && size <= 1 + tolerance)
            best[CT_FASTEST_WITHIN_TOLERANCE] = each;
        if (each->is_on_front && each->cost_ns <= current->cost_ns && size < 1 - MIN_SIZE_GAIN)
            best[CT_SMALLEST_NO_SLOWER] = each;
    }
}

static void choose_by_effort(struct ct_site_advice *advice, double tolerance)
{
    const struct ct_candidate *to_beat = advice->current;
    for (enum ct_effort effort = 0; effort < CT_EFFORTS; effort++) {
        const struct ct_candidate *choice = NULL, *nearest = NULL;
        for (size_t i = 0; i < advice->candidates.count && !choice; i++) {
            const struct ct_candidate *each = advice->candidates.items[i];
            if (each->effort != effort || !is_clearly_cheaper(each, to_beat))
                continue;
            if (each->compressed <= (1 + tolerance) * advice->current->compressed)
                choice = to_beat = each;
            else if (!nearest || each->compressed < nearest->compressed)
                nearest = each;
        }
        advice->recommended[effort] = choice;
        advice->nearest[effort] = choice ? NULL : nearest;
    }
}

void ct_rank_candidates(struct ct_arena *arena, struct ct_site_advice *advice, double tolerance)
{
    for (size_t i = 0; i < advice->candidates.count; i++) {
        struct ct_candidate *each = advice->candidates.items[i];
        each->cost_ns = cost_of(advice, each);
    }
    ct_list_sort(arena, &advice->candidates, is_cheaper);
    choose_by_goal(advice, tolerance);
    choose_by_effort(advice, tolerance);
}

struct ct_site_advice *ct_advice_for_member(struct ct_arena *arena,
                                            const struct ct_site_advice *advice,
                                            const struct ct_site_cost *member, double tolerance)
{
    const struct ct_site_cost *all = &advice->now;
    struct ct_site_advice *part = memcpy(ct_alloc(arena, sizeof *part), advice, sizeof *part);
    part->now = *member;
    part->reads = 0;
    part->members = part->candidates = (struct ct_list){ 0 };
    for (size_t i = 0; i < advice->candidates.count; i++) {
        const struct ct_candidate *whole = advice->candidates.items[i];
        struct ct_candidate *each = memcpy(ct_alloc(arena, sizeof *each), whole, sizeof *each);
        each->cpu_ns[COMPTRACE_COMPRESS] *= member->cpu_ns / CT_MAX(all->cpu_ns, 1);
        each->cpu_ns[COMPTRACE_DECOMPRESS] *= member->uncompressed / all->uncompressed;
        each->elapsed_ns *= member->elapsed_ns / CT_MAX(all->elapsed_ns, 1);
        if (each->variation == CT_NO_COMPRESSION) {
            each->compressed = member->uncompressed;
        } else {
            each->compressed *= member->compressed / all->compressed;
            each->is_size_exact &= advice->members.count == 1 || whole == advice->current;
        }
        part->current = whole == advice->current ? each : part->current;
        ct_append(arena, &part->candidates, each);
    }
    ct_rank_candidates(arena, part, tolerance);
    return part;
}
