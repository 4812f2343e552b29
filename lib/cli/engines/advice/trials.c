/*
 * The current setting is run on a sample of the site's payloads. Each candidate is run on as much
 * of that as its share of the time allows, and compared with the current one on those same pieces.
 * That ratio scales the recorded figures, so the forecast holds for the machine that was recorded.
 */
#include "cli/engines/advice/trials.h"

#include "base/clock.h"
#include "cli/engines/advice/pieces.h"
#include "cli/engines/replay/player.h"
#include "cli/support/memory.h"

enum { SMALLEST_PIECE = 128 << 10, LARGEST_PIECE = 4 << 20, PIECE_BYTES_A_SECOND = 64 << 10 };
enum {
    SMALL_PAYLOAD = 16 << 10,
    FEWEST_FOR_DICTIONARY = 100,
    DICTIONARY_SIZE = 32 << 10,
    TRAINING_SIZE = 100 * DICTIONARY_SIZE
};
enum { TURN_NS = 20000000, MOST_LAPS = 5 };
/* Shares of the site's time. The rest is for measuring the winners again. */
#define CURRENT_SHARE 0.2
#define SCREENING_SHARE 0.5
/* A smaller gain is noise, or not worth a change. */
#define LEAST_TIME_GAIN 0.05
#define LEAST_SIZE_GAIN 0.005

struct cost {
    double uncompressed, compressed, time_ns[CT_DIRECTIONS];
};

struct trials {
    struct ct_survey *survey;
    const struct ct_trial_terms *terms;
    struct ct_advice *advice;
    struct ct_workshop workshop;
    struct ct_list pieces;
    struct cost *baseline; /* the current setting's, added up to each piece */
    size_t measured;
};

static bool try_piece(struct trials *trials, const struct ct_recipe *recipe,
                      const struct ct_piece *piece, struct cost *sum)
{
    struct ct_trip trip;
    ct_trip_begin(&trip, &trials->workshop, recipe);
    size_t done = 0;
    for (size_t i = 0; i < piece->flushes.size; i += sizeof(size_t)) {
        size_t place;
        memcpy(&place, piece->flushes.bytes + i, sizeof place);
        ct_trip_feed(&trip, piece->bytes.bytes + done, place - done, CT_SYNC_FLUSH);
        done = place;
    }
    ct_trip_feed(&trip, piece->bytes.bytes + done, piece->bytes.size - done, CT_FINISH);
    bool is_right = ct_trip_end(&trip);
    sum->uncompressed += piece->weight * (double)trip.uncompressed;
    sum->compressed += piece->weight * (double)trip.compressed;
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        sum->time_ns[direction] += piece->weight * (double)trip.time_ns[direction];
    return is_right;
}

/* Returns the number of pieces done, which is 0 if a round trip failed. `sums`, unless NULL, gets
 * the cost up to each. */
static size_t try_pieces(struct trials *trials, const struct ct_candidate *candidate, size_t limit,
                         double budget_ns, struct cost *sum, struct cost *sums)
{
    trials->terms->show_progress(trials->terms->context, candidate->name);
    uint64_t end_ns = ct_now_ns() + (uint64_t)CT_MAX(budget_ns, 0);
    /* A short run first, so that making the context is not charged to the one piece that there may
     * be time for. */
    struct ct_piece start = *(const struct ct_piece *)trials->pieces.items[0];
    start.bytes.size = CT_MIN(start.bytes.size, SMALL_PAYLOAD);
    start.flushes.size = 0;
    bool is_right = try_piece(trials, &candidate->recipe, &start, &(struct cost){ 0 });
    size_t count = 0;
    for (*sum = (struct cost){ 0 }; is_right && count < limit && (!count || ct_now_ns() < end_ns);
         count++) {
        is_right = try_piece(trials, &candidate->recipe, trials->pieces.items[count], sum);
        if (sums)
            sums[count] = *sum;
    }
    return is_right ? count : 0;
}

static void forecast(const struct trials *trials, struct ct_candidate *candidate,
                     const struct cost *cost, size_t count)
{
    const struct ct_source *source = trials->advice->source;
    const struct cost *baseline = &trials->baseline[count - 1],
                      *all = &trials->baseline[trials->measured - 1];
    double current_ns[] = { source->time_ns, all->time_ns[COMPTRACE_DECOMPRESS] *
                                                 source->uncompressed / all->uncompressed };
    if (!candidate->is_size_exact)
        candidate->compressed = source->compressed * cost->compressed / baseline->compressed;
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        candidate->time_ns[direction] = current_ns[direction] * cost->time_ns[direction] /
                                        CT_MAX(baseline->time_ns[direction], 1);
    candidate->tried_bytes = 0;
    for (size_t i = 0; i < count; i++)
        candidate->tried_bytes +=
            (double)((const struct ct_piece *)trials->pieces.items[i])->bytes.size;
}

static struct ct_candidate *new_candidate(struct trials *trials, enum ct_variation variation,
                                          struct ct_recipe recipe)
{
    static const char *const suffixes[] = { "", "", " with a reused context",
                                            " with a trained dictionary", "" };
    const struct ct_recipe *current = &trials->advice->source->recipe;
    struct ct_candidate *candidate = ct_alloc(&trials->survey->arena, sizeof *candidate);
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, ct_codec_names[recipe.like.codec], recipe.like.level, 0);
    snprintf(candidate->name, sizeof candidate->name, "%s%s",
             variation == CT_NO_COMPRESSION ? "no compression" : algorithm, suffixes[variation]);
    /* libdeflate and zlib write the same formats, but the first only in one call. */
    bool are_deflate =
        recipe.is_whole && (ct_codec_bit(recipe.like.codec) | ct_codec_bit(current->like.codec)) ==
                               (ct_codec_bit(CT_ZLIB) | ct_codec_bit(CT_LIBDEFLATE));
    candidate->changes_format = variation >= CT_TRAINED_DICTIONARY ||
                                (recipe.like.codec != current->like.codec && !are_deflate);
    candidate->variation = variation;
    candidate->recipe = recipe;
    return candidate;
}

static bool measure(struct trials *trials, struct ct_candidate *candidate, size_t limit,
                    double budget_ns)
{
    struct cost cost;
    size_t count = try_pieces(trials, candidate, limit, budget_ns, &cost, NULL);
    if (count)
        forecast(trials, candidate, &cost, count);
    return count;
}

static void enter(struct trials *trials, struct ct_candidate *candidate, size_t limit,
                  double budget_ns)
{
    if (measure(trials, candidate, limit, budget_ns))
        ct_append(&trials->survey->arena, &trials->advice->candidates, candidate);
}

/* It is trained on the second half of the pieces, and scored on the first. */
static void try_dictionary(struct trials *trials, struct ct_recipe plain, double budget_ns)
{
    const struct ct_coder *zstd = ct_coder_for(CT_ZSTD);
    const struct ct_source *source = trials->advice->source;
    size_t half = trials->pieces.count / 2, count = 0;
    if (!zstd || trials->pieces.count < FEWEST_FOR_DICTIONARY ||
        source->uncompressed > SMALL_PAYLOAD * source->frames)
        return;
    trials->terms->show_progress(trials->terms->context, "training a dictionary");
    struct ct_buffer samples = { 0 };
    size_t *sizes = ct_alloc(&trials->survey->arena, half * sizeof *sizes);
    for (; count < half && samples.size < TRAINING_SIZE; count++) {
        const struct ct_piece *piece = trials->pieces.items[half + count];
        ct_buffer_add(&samples, piece->bytes.bytes, sizes[count] = piece->bytes.size);
    }
    struct ct_recipe recipe = ct_recipe_with(plain, CT_ZSTD, zstd->usual_level);
    void *dictionary = ct_alloc(&trials->survey->arena, DICTIONARY_SIZE);
    recipe.like.window_log = 0;
    recipe.dictionary = dictionary;
    recipe.dictionary_size = zstd->train(dictionary, CT_MIN(DICTIONARY_SIZE, samples.size / 10),
                                         samples.bytes, sizes, (unsigned)count);
    free(samples.bytes);
    if (recipe.dictionary_size)
        enter(trials, new_candidate(trials, CT_TRAINED_DICTIONARY, recipe),
              CT_MIN(half, trials->measured), budget_ns);
}

static size_t level_count(const struct ct_coder *coder)
{
    size_t count = coder != NULL;
    while (coder && count < CT_COUNT(coder->useful_levels) &&
           coder->useful_levels[count] > coder->useful_levels[count - 1])
        count++;
    return count;
}

/* Low levels first, so that what there is no time for is what is slowest. */
static void screen(struct trials *trials, struct ct_recipe plain, double budget_ns)
{
    uint64_t end_ns = ct_now_ns() + (uint64_t)budget_ns;
    size_t left = 0, tried[CT_FIRST_CUSTOM_CODEC] = { 0 };
    double last_ns[CT_FIRST_CUSTOM_CODEC] = { 0 };
    for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++)
        left += level_count(ct_coder_for(codec));
    double slice_ns = budget_ns / (double)left / 2;
    for (; left > 0; left--) {
        unsigned codec = CT_FIRST_CUSTOM_CODEC;
        for (unsigned each = 0; each < CT_FIRST_CUSTOM_CODEC; each++)
            if (tried[each] < level_count(ct_coder_for(each)) &&
                (codec == CT_FIRST_CUSTOM_CODEC || last_ns[each] < last_ns[codec]))
                codec = each;
        int32_t level = ct_coder_for(codec)->useful_levels[tried[codec]++];
        uint64_t now = ct_now_ns();
        if (codec == plain.like.codec && level == plain.like.level)
            continue;
        struct ct_candidate *candidate =
            new_candidate(trials, CT_OTHER_SETTING, ct_recipe_with(plain, codec, level));
        if (now < end_ns)
            enter(trials, candidate, trials->measured, slice_ns);
        trials->advice->untried += now >= end_ns;
        last_ns[codec] = candidate->time_ns[COMPTRACE_COMPRESS];
    }
}

static bool is_faster(const void *candidate, const void *other)
{
    const struct ct_candidate *a = candidate, *b = other;
    return a->time_ns[COMPTRACE_COMPRESS] < b->time_ns[COMPTRACE_COMPRESS];
}

static void rank(struct trials *trials)
{
    struct ct_advice *advice = trials->advice;
    const struct ct_candidate *current = advice->current, *smaller = NULL, **best = advice->best;
    double current_ns = current->time_ns[COMPTRACE_COMPRESS];
    ct_list_sort(&trials->survey->arena, &advice->candidates, is_faster);
    memset(advice->best, 0, sizeof advice->best);
    for (size_t i = 0; i < advice->candidates.count; i++) {
        struct ct_candidate *each = advice->candidates.items[i];
        double time_ns = each->time_ns[COMPTRACE_COMPRESS],
               size = each->compressed / current->compressed;
        bool is_clearly_faster = time_ns < (1 - LEAST_TIME_GAIN) * current_ns;
        each->is_on_front = !smaller || each->compressed < smaller->compressed;
        smaller = each->is_on_front ? each : smaller;
        if (!best[CT_FASTEST_NO_LARGER] && is_clearly_faster && size <= 1)
            best[CT_FASTEST_NO_LARGER] = each;
        if (!best[CT_FASTEST_WITHIN_TOLERANCE] && is_clearly_faster &&
            size <= 1 + trials->terms->tolerance)
            best[CT_FASTEST_WITHIN_TOLERANCE] = each;
        if (each->is_on_front && time_ns <= current_ns && size < 1 - LEAST_SIZE_GAIN)
            best[CT_SMALLEST_NO_SLOWER] = each;
    }
}

struct whole_run {
    struct ct_player player;
    uint64_t end_ns;
    bool is_late;
};

static bool play(void *context, struct ct_recording *recording)
{
    struct whole_run *run = context;
    ct_player_play(&run->player, recording);
    return !(run->is_late = ct_now_ns() > run->end_ns);
}

/* The machine's speed drifts, so a winner is timed again in turns with the current setting. */
static void race(struct trials *trials, struct ct_candidate *candidate, uint64_t end_ns)
{
    const struct ct_candidate *current = trials->advice->current;
    struct cost old_cost = { 0 }, new_cost = { 0 };
    double lap_ns = 0;
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        lap_ns += (current->time_ns[direction] + candidate->time_ns[direction]) *
                  current->tried_bytes / trials->advice->source->uncompressed;
    for (size_t lap = 0; lap < MOST_LAPS && (double)ct_now_ns() + lap_ns < (double)end_ns; lap++) {
        for (size_t ahead = 0, behind = 0; behind < trials->measured && ct_now_ns() < end_ns;) {
            uint64_t turn_end_ns = ct_now_ns() + TURN_NS;
            do
                try_piece(trials, &current->recipe, trials->pieces.items[ahead++], &old_cost);
            while (ahead < trials->measured && ct_now_ns() < turn_end_ns);
            while (behind < ahead)
                try_piece(trials, &candidate->recipe, trials->pieces.items[behind++], &new_cost);
        }
    }
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        if (old_cost.time_ns[direction] > 0)
            candidate->time_ns[direction] = current->time_ns[direction] *
                                            new_cost.time_ns[direction] /
                                            old_cost.time_ns[direction];
}

/* Pieces miss what a long window finds, so a winner's size is taken from whole frames if there is
 * time. */
static void confirm(struct trials *trials, struct ct_candidate *candidate, double budget_ns)
{
    const struct ct_source *source = trials->advice->source;
    double needed_ns =
        (candidate->time_ns[0] + candidate->time_ns[1]) * source->kept_bytes / source->uncompressed;
    uint64_t start_ns = ct_now_ns();
    if (needed_ns < budget_ns && !source->has_flaws) {
        trials->terms->show_progress(trials->terms->context, candidate->name);
        struct whole_run run = {
            .player = { .other = &candidate->recipe.like, .weighs = true, .reuses_contexts = true },
            .end_ns = trials->terms->end_ns
        };
        ct_visit_source(trials->survey, source, play, &run);
        ct_player_finish(&run.player, false);
        const struct ct_score *score =
            run.player.scores.count == 1 ? run.player.scores.items[0] : NULL;
        if (score && !run.is_late && !run.player.fates[CT_HAS_GAP] &&
            !run.player.fates[CT_HAS_NO_BYTES]) {
            candidate->compressed =
                score->replayed_bytes * source->uncompressed / score->uncompressed;
            candidate->is_size_exact = true;
        }
        ct_player_free(&run.player);
    }
    double left_ns = budget_ns - (double)(ct_now_ns() - start_ns);
    if (left_ns >
        candidate->time_ns[COMPTRACE_COMPRESS] * candidate->tried_bytes / source->uncompressed)
        measure(trials, candidate, trials->measured, left_ns);
    race(trials, candidate, start_ns + (uint64_t)budget_ns);
}

/* A confirmed figure may change who wins, and then the new winner is confirmed too. */
static void confirm_winners(struct trials *trials)
{
    struct ct_table confirmed = { 0 };
    for (size_t goal = 0, now; goal < CT_GOALS && (now = ct_now_ns()) < trials->terms->end_ns;) {
        struct ct_candidate *winner =
            (struct ct_candidate *)trials->advice->best[CT_GOALS - 1 - goal++];
        struct ct_entry *entry =
            winner && winner->variation == CT_OTHER_SETTING
                ? ct_intern(&trials->survey->arena, &confirmed, winner->name, strlen(winner->name))
                : NULL;
        if (!entry || entry->value)
            continue;
        confirm(trials, entry->value = winner, (double)(trials->terms->end_ns - now) * 0.6);
        rank(trials);
        goal = 0;
    }
}

static void compare_with_current(struct trials *trials, struct ct_candidate *current,
                                 struct ct_recipe plain, double budget_ns)
{
    struct ct_advice *advice = trials->advice;
    struct ct_candidate *none = new_candidate(trials, CT_NO_COMPRESSION, plain);
    none->compressed = advice->source->uncompressed;
    none->is_size_exact = true;
    forecast(trials, current, &trials->baseline[trials->measured - 1], trials->measured);
    current->is_size_exact = true;
    advice->current = current;
    ct_append(&trials->survey->arena, &advice->candidates, none);
    ct_append(&trials->survey->arena, &advice->candidates, current);
    if (current->recipe.like.flags & CT_CALL_NEW_CONTEXT)
        enter(trials, new_candidate(trials, CT_REUSED_CONTEXT, plain), trials->measured,
              budget_ns / 30);
    try_dictionary(trials, plain, budget_ns / 30);
    screen(trials, plain, SCREENING_SHARE * budget_ns);
    rank(trials);
    confirm_winners(trials);
}

struct ct_advice *ct_run_trials(struct ct_survey *survey, const struct ct_source *source,
                                const struct ct_trial_terms *terms)
{
    struct trials trials = { .survey = survey,
                             .terms = terms,
                             .advice = ct_alloc(&survey->arena, sizeof(struct ct_advice)) };
    double budget_ns = CT_MAX((double)terms->end_ns - (double)ct_now_ns(), 1e8);
    trials.advice->source = source;
    trials.pieces = ct_gather_pieces(
        survey, source,
        (size_t)CT_MIN(CT_MAX(budget_ns / CT_NS_PER_SECOND * PIECE_BYTES_A_SECOND, SMALLEST_PIECE),
                       LARGEST_PIECE));
    trials.baseline = ct_alloc(&survey->arena, trials.pieces.count * sizeof *trials.baseline);

    /* A head may hold one frame's size, and a zstd window may be fitted to it. */
    struct ct_recipe plain = source->recipe, as_it_is;
    plain.like.flags = 0;
    if (plain.like.codec == CT_ZSTD || plain.like.codec == CT_LZ4) {
        plain.like.head_size = 0;
        plain.like.window_log = plain.is_whole ? 0 : plain.like.window_log;
        if (plain.like.codec == CT_ZSTD)
            plain.like.function[0] = '\0';
    }
    as_it_is = plain;
    as_it_is.like.flags = source->new_contexts > source->frames / 2 &&
                                  source->uncompressed < SMALLEST_PIECE * source->frames
                              ? CT_CALL_NEW_CONTEXT
                              : 0;
    struct ct_candidate *current = new_candidate(&trials, CT_AS_IT_IS, as_it_is);
    if (trials.pieces.count)
        trials.measured =
            try_pieces(&trials, current, trials.pieces.count, CURRENT_SHARE * budget_ns,
                       &(struct cost){ 0 }, trials.baseline);
    if (trials.measured && source->compressed > 0)
        compare_with_current(&trials, current, plain, budget_ns);
    for (size_t i = 0; i < trials.pieces.count; i++) {
        struct ct_piece *piece = trials.pieces.items[i];
        free(piece->bytes.bytes);
        free(piece->flushes.bytes);
    }
    ct_workshop_free(&trials.workshop);
    return trials.advice;
}
