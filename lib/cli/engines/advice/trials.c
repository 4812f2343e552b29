/*
 * The current setting is run on a sample of the site's payloads. Each candidate is run on as much
 * of that as its share of the time allows, and compared with the current one on those same chunks.
 * That ratio scales the recorded figures, so the forecast holds for the machine that was recorded.
 */
#include "cli/engines/advice/trials.h"

#include "base/clock.h"
#include "cli/engines/advice/chunks.h"
#include "cli/engines/coders/algorithm.h"
#include "cli/engines/coders/round_trip.h"
#include "cli/engines/replay/player.h"
#include "cli/support/memory.h"

enum {
    SMALLEST_CHUNK = 128 << 10,
    LARGEST_CHUNK = 4 << 20,
    CHUNK_BYTES_PER_BUDGET_SECOND = 64 << 10
};
enum {
    SMALL_PAYLOAD = 16 << 10,
    MIN_CHUNKS_FOR_DICTIONARY = 100,
    DICTIONARY_SIZE = 32 << 10,
    TRAINING_SIZE = 100 * DICTIONARY_SIZE
};
enum { TIME_SLICE_NS = 20000000, MAX_PASSES = 5, MIN_BUDGET_NS = 100000000 };
/* Shares of the site's time budget. The rest is for measuring the winners again. */
#define CURRENT_SHARE 0.2
#define SCREENING_SHARE 0.5
/* A smaller gain is noise, or not worth a change. */
#define MIN_TIME_GAIN 0.05
#define MIN_SIZE_GAIN 0.005

struct cost {
    double uncompressed, compressed, cpu_ns[CT_DIRECTIONS];
    double elapsed_ns; /* of compressing */
};

struct trials {
    struct ct_workload *workload;
    const struct ct_site_load *load;
    const struct ct_trial_options *options;
    struct ct_site_advice *advice;
    struct ct_coder_cache cache;
    struct ct_list chunks;
    struct cost *baseline; /* the current setting's cumulative cost, chunk by chunk */
    size_t baseline_count; /* the chunks that there was time to run it on */
};

/* Every candidate is the first member of one of these. */
struct runnable_candidate {
    struct ct_candidate candidate;
    struct ct_coder_settings settings;
};

static const struct ct_coder_settings *settings_of(const struct ct_candidate *candidate)
{
    return &((const struct runnable_candidate *)candidate)->settings;
}

static bool try_chunk(struct trials *trials, const struct ct_coder_settings *settings,
                      const struct ct_chunk *chunk, struct cost *sum)
{
    struct ct_round_trip round_trip;
    ct_round_trip_begin(&round_trip, &trials->cache, settings);
    size_t done = 0;
    for (size_t i = 0; i < chunk->flushes.size; i += sizeof(size_t)) {
        size_t offset;
        memcpy(&offset, chunk->flushes.bytes + i, sizeof offset);
        ct_round_trip_compress(&round_trip, chunk->bytes.bytes + done, offset - done,
                               CT_SYNC_FLUSH);
        done = offset;
    }
    ct_round_trip_compress(&round_trip, chunk->bytes.bytes + done, chunk->bytes.size - done,
                           CT_FINISH);
    bool is_verified = ct_round_trip_end(&round_trip);
    sum->uncompressed += chunk->weight * (double)round_trip.uncompressed;
    sum->compressed += chunk->weight * (double)round_trip.compressed;
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        sum->cpu_ns[direction] += chunk->weight * (double)round_trip.time[direction].cpu_ns;
    sum->elapsed_ns += chunk->weight * (double)round_trip.time[COMPTRACE_COMPRESS].elapsed_ns;
    return is_verified;
}

/*
 * Returns the number of chunks done, or 0 if a round trip failed. `sums`, unless it is NULL, gets
 * the cumulative cost after each.
 */
static size_t try_chunks(struct trials *trials, const struct ct_candidate *candidate, size_t limit,
                         double budget_ns, struct cost *sum, struct cost *sums)
{
    trials->options->show_progress(trials->options->context, candidate->name);
    uint64_t end_ns = ct_now_ns() + (uint64_t)CT_MAX(budget_ns, 0);
    /* Warm up, so that making the context is not charged to what may be the only chunk. */
    struct ct_chunk start = *(const struct ct_chunk *)trials->chunks.items[0];
    start.bytes.size = CT_MIN(start.bytes.size, SMALL_PAYLOAD);
    start.flushes.size = 0;
    bool is_verified = try_chunk(trials, settings_of(candidate), &start, &(struct cost){ 0 });
    size_t count = 0;
    for (*sum = (struct cost){ 0 };
         is_verified && count < limit && (!count || ct_now_ns() < end_ns); count++) {
        is_verified = try_chunk(trials, settings_of(candidate), trials->chunks.items[count], sum);
        if (sums)
            sums[count] = *sum;
    }
    return is_verified ? count : 0;
}

/* Elapsed time follows CPU time, which is steadier, unless workers share the work. */
static void forecast_elapsed(const struct trials *trials, struct ct_candidate *candidate,
                             const struct cost *cost, const struct cost *baseline)
{
    const struct ct_site_load *load = trials->load;
    candidate->elapsed_ns =
        load->elapsed_ns * (trials->advice->has_workers
                                ? cost->elapsed_ns / CT_MAX(baseline->elapsed_ns, 1)
                                : candidate->cpu_ns[COMPTRACE_COMPRESS] / CT_MAX(load->cpu_ns, 1));
}

static void forecast(const struct trials *trials, struct ct_candidate *candidate,
                     const struct cost *cost, size_t count)
{
    const struct ct_site_load *load = trials->load;
    const struct cost *baseline = &trials->baseline[count - 1],
                      *all = &trials->baseline[trials->baseline_count - 1];
    double current_ns[] = { load->cpu_ns, all->cpu_ns[COMPTRACE_DECOMPRESS] * load->uncompressed /
                                              all->uncompressed };
    if (!candidate->is_size_exact)
        candidate->compressed = load->compressed * cost->compressed / baseline->compressed;
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        candidate->cpu_ns[direction] = current_ns[direction] * cost->cpu_ns[direction] /
                                       CT_MAX(baseline->cpu_ns[direction], 1);
    forecast_elapsed(trials, candidate, cost, baseline);
    candidate->tried_bytes = 0;
    for (size_t i = 0; i < count; i++)
        candidate->tried_bytes +=
            (double)((const struct ct_chunk *)trials->chunks.items[i])->bytes.size;
}

static struct ct_candidate *new_candidate(struct trials *trials, enum ct_variation variation,
                                          struct ct_coder_settings settings)
{
    const char *suffix = variation == CT_REUSED_CONTEXT       ? " with a reused context"
                         : variation == CT_TRAINED_DICTIONARY ? " with a trained dictionary"
                                                              : "";
    const struct ct_coder_settings *current = &trials->load->settings;
    struct runnable_candidate *runnable = ct_alloc(&trials->workload->arena, sizeof *runnable);
    struct ct_candidate *candidate = &runnable->candidate;
    runnable->settings = settings;
    candidate->codec = ct_codec_info(settings.call.codec)->name;
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, candidate->codec, settings.call.level, 0);
    snprintf(candidate->name, sizeof candidate->name, "%s%s",
             variation == CT_NO_COMPRESSION ? "no compression" : algorithm, suffix);
    /* A codec without streams would cut one into many frames. */
    const struct ct_coder *coder = ct_coder_for(settings.call.codec);
    bool are_deflate = coder && coder->writes_deflate &&
                       ct_coder_for(current->call.codec)->writes_deflate &&
                       (settings.is_one_shot || !coder->has_streams);
    candidate->changes_format = variation >= CT_TRAINED_DICTIONARY ||
                                (settings.call.codec != current->call.codec && !are_deflate);
    candidate->variation = variation;
    return candidate;
}

static bool measure(struct trials *trials, struct ct_candidate *candidate, size_t limit,
                    double budget_ns)
{
    struct cost cost;
    size_t count = try_chunks(trials, candidate, limit, budget_ns, &cost, NULL);
    if (count)
        forecast(trials, candidate, &cost, count);
    return count;
}

static void add_if_measured(struct trials *trials, struct ct_candidate *candidate, size_t limit,
                            double budget_ns)
{
    if (measure(trials, candidate, limit, budget_ns))
        ct_append(&trials->workload->arena, &trials->advice->candidates, candidate);
}

/* It is trained on the second half of the chunks, and measured on the first. */
static void try_dictionary(struct trials *trials, struct ct_coder_settings reusable,
                           double budget_ns)
{
    const struct ct_coder *zstd = ct_coder_for(CT_ZSTD);
    const struct ct_site_load *load = trials->load;
    size_t half = trials->chunks.count / 2, count = 0;
    if (!zstd || trials->chunks.count < MIN_CHUNKS_FOR_DICTIONARY ||
        load->uncompressed > SMALL_PAYLOAD * load->frames)
        return;
    trials->options->show_progress(trials->options->context, "training a dictionary");
    struct ct_buffer samples = { 0 };
    size_t *sizes = ct_alloc(&trials->workload->arena, half * sizeof *sizes);
    for (; count < half && samples.size < TRAINING_SIZE; count++) {
        const struct ct_chunk *chunk = trials->chunks.items[half + count];
        ct_buffer_add(&samples, chunk->bytes.bytes, sizes[count] = chunk->bytes.size);
    }
    struct ct_coder_settings settings = ct_settings_with(reusable, CT_ZSTD, zstd->default_level);
    void *dictionary = ct_alloc(&trials->workload->arena, DICTIONARY_SIZE);
    settings.call.window_log = 0;
    settings.dictionary = dictionary;
    settings.dictionary_size = zstd->train(dictionary, CT_MIN(DICTIONARY_SIZE, samples.size / 10),
                                           samples.bytes, sizes, (unsigned)count);
    free(samples.bytes);
    if (settings.dictionary_size)
        add_if_measured(trials, new_candidate(trials, CT_TRAINED_DICTIONARY, settings),
                        CT_MIN(half, trials->baseline_count), budget_ns);
}

static size_t level_count(const struct ct_coder *coder)
{
    size_t count = coder != NULL;
    while (coder && count < CT_COUNT(coder->levels_to_try) &&
           coder->levels_to_try[count] > coder->levels_to_try[count - 1])
        count++;
    return count;
}

/*
 * Tries each codec's levels from the lowest up, always going on with the codec whose last level was
 * fastest. So if the time runs out, only the slowest choices are left untried.
 */
static void screen_levels(struct trials *trials, struct ct_coder_settings reusable,
                          double budget_ns)
{
    uint64_t end_ns = ct_now_ns() + (uint64_t)budget_ns;
    size_t left = 0, levels[CT_CODEC_ROWS], tried[CT_CODEC_ROWS] = { 0 };
    double last_ns[CT_CODEC_ROWS] = { 0 };
    for (size_t row = 0; row < CT_CODEC_ROWS; row++)
        left += levels[row] = level_count(ct_coder_for(ct_codecs[row].number));
    double slice_ns = budget_ns / (double)left / 2;
    for (; left > 0; left--) {
        size_t next = 0;
        for (size_t row = 1; row < CT_CODEC_ROWS; row++)
            if (tried[row] < levels[row] &&
                (tried[next] == levels[next] || last_ns[row] < last_ns[next]))
                next = row;
        unsigned codec = ct_codecs[next].number;
        int32_t level = ct_coder_for(codec)->levels_to_try[tried[next]++];
        uint64_t now = ct_now_ns();
        if (codec == reusable.call.codec && level == reusable.call.level)
            continue;
        struct ct_candidate *candidate =
            new_candidate(trials, CT_OTHER_SETTING, ct_settings_with(reusable, codec, level));
        if (now < end_ns)
            add_if_measured(trials, candidate, trials->baseline_count, slice_ns);
        trials->advice->untried += now >= end_ns;
        last_ns[next] = candidate->cpu_ns[COMPTRACE_COMPRESS];
    }
}

static bool is_faster(const void *candidate, const void *other)
{
    const struct ct_candidate *a = candidate, *b = other;
    return a->cpu_ns[COMPTRACE_COMPRESS] < b->cpu_ns[COMPTRACE_COMPRESS];
}

static void rank(struct trials *trials)
{
    struct ct_site_advice *advice = trials->advice;
    const struct ct_candidate *current = advice->current, *smaller = NULL, **best = advice->best;
    double current_ns = current->cpu_ns[COMPTRACE_COMPRESS];
    ct_list_sort(&trials->workload->arena, &advice->candidates, is_faster);
    memset(advice->best, 0, sizeof advice->best);
    for (size_t i = 0; i < advice->candidates.count; i++) {
        struct ct_candidate *each = advice->candidates.items[i];
        double cpu_ns = each->cpu_ns[COMPTRACE_COMPRESS],
               size = each->compressed / current->compressed;
        bool is_clearly_faster = cpu_ns < (1 - MIN_TIME_GAIN) * current_ns;
        each->is_on_front = !smaller || each->compressed < smaller->compressed;
        smaller = each->is_on_front ? each : smaller;
        if (!best[CT_FASTEST_NO_LARGER] && is_clearly_faster && size <= 1)
            best[CT_FASTEST_NO_LARGER] = each;
        if (!best[CT_FASTEST_WITHIN_TOLERANCE] && is_clearly_faster &&
            size <= 1 + trials->options->tolerance)
            best[CT_FASTEST_WITHIN_TOLERANCE] = each;
        if (each->is_on_front && cpu_ns <= current_ns && size < 1 - MIN_SIZE_GAIN)
            best[CT_SMALLEST_NO_SLOWER] = each;
    }
}

struct full_replay {
    struct ct_player player;
    uint64_t end_ns;
    bool is_late;
};

static bool play(void *context, struct ct_recording *recording)
{
    struct full_replay *run = context;
    ct_player_play(&run->player, recording);
    return !(run->is_late = ct_now_ns() > run->end_ns);
}

/* The machine's speed drifts, so a winner is timed again, alternating with the current setting. */
static void time_interleaved(struct trials *trials, struct ct_candidate *candidate, uint64_t end_ns)
{
    const struct ct_candidate *current = trials->advice->current;
    struct cost old_cost = { 0 }, new_cost = { 0 };
    double pass_ns = 0;
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        pass_ns += (current->cpu_ns[direction] + candidate->cpu_ns[direction]) *
                   current->tried_bytes / trials->load->uncompressed;
    for (size_t pass = 0; pass < MAX_PASSES && (double)ct_now_ns() + pass_ns < (double)end_ns;
         pass++) {
        for (size_t ahead = 0, behind = 0;
             behind < trials->baseline_count && ct_now_ns() < end_ns;) {
            uint64_t slice_end_ns = ct_now_ns() + TIME_SLICE_NS;
            do
                try_chunk(trials, settings_of(current), trials->chunks.items[ahead++], &old_cost);
            while (ahead < trials->baseline_count && ct_now_ns() < slice_end_ns);
            while (behind < ahead)
                try_chunk(trials, settings_of(candidate), trials->chunks.items[behind++],
                          &new_cost);
        }
    }
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        if (old_cost.cpu_ns[direction] > 0)
            candidate->cpu_ns[direction] = current->cpu_ns[direction] * new_cost.cpu_ns[direction] /
                                           old_cost.cpu_ns[direction];
    if (old_cost.elapsed_ns > 0)
        forecast_elapsed(trials, candidate, &new_cost, &old_cost);
}

/* Chunks miss what a long window finds, so a winner's size comes from whole frames if it can. */
static void remeasure(struct trials *trials, struct ct_candidate *candidate, double budget_ns)
{
    const struct ct_site_load *load = trials->load;
    double needed_ns =
        (candidate->cpu_ns[0] + candidate->cpu_ns[1]) * load->recorded_bytes / load->uncompressed;
    uint64_t start_ns = ct_now_ns();
    if (needed_ns < budget_ns && !load->is_incomplete) {
        trials->options->show_progress(trials->options->context, candidate->name);
        const struct ct_recorded_call *call = &settings_of(candidate)->call;
        const struct ct_algorithm algorithm = { call->codec, call->level };
        struct full_replay run = {
            .player = { .replacement = &algorithm, .uses_weights = true, .reuses_contexts = true },
            .end_ns = trials->options->deadline_ns
        };
        ct_visit_calls(trials->workload, load, play, &run);
        ct_player_finish(&run.player, false);
        const struct ct_replay_total *total =
            run.player.frames.totals.count == 1 ? run.player.frames.totals.items[0] : NULL;
        if (total && !run.is_late && !run.player.frames.outcomes[CT_HAS_GAP] &&
            !run.player.frames.outcomes[CT_HAS_NO_BYTES]) {
            candidate->compressed =
                total->replayed_bytes * load->uncompressed / total->uncompressed;
            candidate->is_size_exact = true;
        }
        ct_player_free(&run.player);
    }
    double left_ns = budget_ns - (double)(ct_now_ns() - start_ns);
    if (left_ns >
        candidate->cpu_ns[COMPTRACE_COMPRESS] * candidate->tried_bytes / load->uncompressed)
        measure(trials, candidate, trials->baseline_count, left_ns);
    time_interleaved(trials, candidate, start_ns + (uint64_t)budget_ns);
}

/* A better measurement may change the ranking, and then the new winner is measured again too. */
static void remeasure_winners(struct trials *trials)
{
    struct ct_table remeasured = { 0 };
    for (size_t goal = 0, now;
         goal < CT_GOALS && (now = ct_now_ns()) < trials->options->deadline_ns;) {
        struct ct_candidate *winner =
            (struct ct_candidate *)trials->advice->best[CT_GOALS - 1 - goal++];
        struct ct_entry *entry = winner && winner->variation == CT_OTHER_SETTING
                                     ? ct_intern(&trials->workload->arena, &remeasured,
                                                 winner->name, strlen(winner->name))
                                     : NULL;
        if (!entry || entry->value)
            continue;
        remeasure(trials, entry->value = winner,
                  (double)(trials->options->deadline_ns - now) * 0.6);
        rank(trials);
        goal = 0;
    }
}

static void compare_with_current(struct trials *trials, struct ct_candidate *current,
                                 struct ct_coder_settings reusable, double budget_ns)
{
    struct ct_site_advice *advice = trials->advice;
    struct ct_candidate *none = new_candidate(trials, CT_NO_COMPRESSION, reusable);
    none->compressed = trials->load->uncompressed;
    none->is_size_exact = true;
    forecast(trials, current, &trials->baseline[trials->baseline_count - 1],
             trials->baseline_count);
    current->is_size_exact = true;
    advice->current = current;
    ct_append(&trials->workload->arena, &advice->candidates, none);
    ct_append(&trials->workload->arena, &advice->candidates, current);
    if (advice->has_context_per_frame)
        add_if_measured(trials, new_candidate(trials, CT_REUSED_CONTEXT, reusable),
                        trials->baseline_count, budget_ns / 30);
    try_dictionary(trials, reusable, budget_ns / 30);
    screen_levels(trials, reusable, SCREENING_SHARE * budget_ns);
    rank(trials);
    remeasure_winners(trials);
}

/* The site's settings, without what holds only for the one frame that they were taken from. */
static struct ct_coder_settings reusable_settings(const struct ct_site_load *load)
{
    struct ct_coder_settings settings = load->settings;
    settings.call.flags = 0;
    /* These headers may hold the frame's size, and zstd fits its window to that size. */
    if (settings.call.codec == CT_ZSTD || settings.call.codec == CT_LZ4) {
        settings.call.head_size = 0;
        settings.call.window_log = settings.is_one_shot ? 0 : settings.call.window_log;
    }
    if (settings.call.codec == CT_ZSTD)
        settings.call.function[0] = '\0';
    return settings;
}

static struct ct_site_advice *new_advice(struct ct_arena *arena, const struct ct_site_load *load)
{
    struct ct_site_advice *advice = ct_alloc(arena, sizeof *advice);
    *advice = (struct ct_site_advice){
        .site = load->site,
        .frames = load->frames,
        .uncompressed = load->uncompressed,
        .compressed = load->compressed,
        .cpu_ns = load->cpu_ns,
        .elapsed_ns = load->elapsed_ns,
        .is_cpu_unknown = load->is_cpu_unknown,
        .has_dictionary = load->settings.call.flags & COMPTRACE_DICTIONARY,
        .has_workers = load->settings.call.workers > 0,
        /* Beside a large frame, a new context costs too little to matter. */
        .has_context_per_frame = load->new_contexts > load->frames / 2 &&
                                 load->uncompressed < SMALLEST_CHUNK * load->frames,
    };
    return advice;
}

struct ct_site_advice *ct_run_trials(struct ct_workload *workload, const struct ct_site_load *load,
                                     const struct ct_trial_options *options)
{
    struct trials trials = { .workload = workload,
                             .load = load,
                             .options = options,
                             .advice = new_advice(&workload->arena, load) };
    double budget_ns = CT_MAX((double)options->deadline_ns - (double)ct_now_ns(), MIN_BUDGET_NS);
    double chunk_size = budget_ns / CT_NS_PER_SECOND * CHUNK_BYTES_PER_BUDGET_SECOND;
    trials.chunks = ct_sample_chunks(
        workload, load, (size_t)CT_MIN(CT_MAX(chunk_size, SMALLEST_CHUNK), LARGEST_CHUNK));
    trials.baseline = ct_alloc(&workload->arena, trials.chunks.count * sizeof *trials.baseline);

    struct ct_coder_settings reusable = reusable_settings(load), as_recorded = reusable;
    as_recorded.call.flags = trials.advice->has_context_per_frame ? CT_CALL_NEW_CONTEXT : 0;
    struct ct_candidate *current = new_candidate(&trials, CT_CURRENT_SETTING, as_recorded);
    if (trials.chunks.count)
        trials.baseline_count =
            try_chunks(&trials, current, trials.chunks.count, CURRENT_SHARE * budget_ns,
                       &(struct cost){ 0 }, trials.baseline);
    if (trials.baseline_count && load->compressed > 0)
        compare_with_current(&trials, current, reusable, budget_ns);
    ct_free_chunks(&trials.chunks);
    ct_coder_cache_free(&trials.cache);
    return trials.advice->current ? trials.advice : NULL;
}
