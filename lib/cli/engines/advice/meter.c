#include "cli/engines/advice/meter.h"

#include "base/clock.h"
#include "cli/engines/advice/chunks.h"
#include "cli/engines/coders/round_trip.h"
#include "cli/engines/replay/player.h"
#include "cli/support/memory.h"

enum {
    SMALLEST_CHUNK = 128 << 10,
    LARGEST_CHUNK = 4 << 20,
    CHUNK_BYTES_PER_BUDGET_SECOND = 64 << 10,
    WARM_UP_SIZE = 16 << 10
};
enum { TIME_SLICE_NS = 20000000, MAX_PASSES = 5, MIN_TURNS = MAX_PASSES };
/* Of the time for a winner. */
#define REPLAY_SHARE 0.6

struct ct_cost {
    double uncompressed, compressed, cpu_ns[CT_DIRECTIONS];
    double elapsed_ns;  /* in the site's direction */
    double tried_bytes; /* without the chunks' weights */
};

void ct_meter_start(struct ct_meter *meter, double budget_ns)
{
    double chunk_size = budget_ns / CT_NS_PER_SECOND * CHUNK_BYTES_PER_BUDGET_SECOND;
    meter->chunks =
        ct_sample_chunks(meter->workload, meter->load,
                         (size_t)CT_MIN(CT_MAX(chunk_size, SMALLEST_CHUNK), LARGEST_CHUNK));
    meter->baseline =
        ct_alloc(&meter->workload->arena, meter->chunks.count * sizeof *meter->baseline);
}

void ct_meter_free(struct ct_meter *meter)
{
    ct_free_chunks(&meter->chunks);
    ct_coder_cache_free(&meter->cache);
}

/* A site may have many dictionaries. A trial that keeps them takes each chunk's own. */
static struct ct_coder_settings for_chunk(const struct ct_meter *meter,
                                          struct ct_coder_settings settings,
                                          const struct ct_chunk *chunk)
{
    const struct ct_coder_settings *own = &meter->load->settings;
    if (settings.dictionary == own->dictionary &&
        ct_format_of(settings.call.codec) == ct_format_of(own->call.codec)) {
        settings.dictionary = chunk->dictionary ? chunk->dictionary->bytes : NULL;
        settings.dictionary_size = chunk->dictionary ? chunk->dictionary->size : 0;
    }
    return settings;
}

static bool try_chunk(struct ct_meter *meter, const struct ct_trial *trial,
                      const struct ct_chunk *chunk, struct ct_cost *sum)
{
    struct ct_round_trip round_trip;
    struct ct_coder_settings encoder = for_chunk(meter, trial->encoder, chunk),
                             decoder = for_chunk(meter, trial->decoder, chunk);
    ct_round_trip_begin(&round_trip, &meter->cache, &encoder);
    round_trip.decoder_settings = &decoder;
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
    sum->tried_bytes += (double)chunk->bytes.size;
    sum->uncompressed += chunk->weight * (double)round_trip.uncompressed;
    sum->compressed += chunk->weight * (double)round_trip.compressed;
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        sum->cpu_ns[direction] += chunk->weight * (double)round_trip.time[direction].cpu_ns;
    sum->elapsed_ns +=
        chunk->weight * (double)round_trip.time[ct_direction_of(meter->load)].elapsed_ns;
    return is_verified;
}

double ct_size_against_recorded(struct ct_meter *meter, const struct ct_trial *trial)
{
    struct ct_cost cost = { 0 };
    double recorded = 0;
    for (size_t i = 0; i < meter->chunks.count && cost.tried_bytes < SMALLEST_CHUNK; i++) {
        const struct ct_chunk *chunk = meter->chunks.items[i];
        if (!try_chunk(meter, trial, chunk, &cost))
            return 0;
        recorded += chunk->weight * chunk->recorded_size;
    }
    return cost.compressed / CT_MAX(recorded, 1);
}

/* So that making the context is not charged to what may be the only chunk. */
static bool warm_up(struct ct_meter *meter, const struct ct_trial *trial)
{
    struct ct_chunk start = *(const struct ct_chunk *)meter->chunks.items[0];
    start.bytes.size = CT_MIN(start.bytes.size, WARM_UP_SIZE);
    start.flushes.size = 0;
    return try_chunk(meter, trial, &start, &(struct ct_cost){ 0 });
}

/*
 * Returns the number of chunks done, or 0 if a round trip failed. `sums`, unless it is NULL, gets
 * the cumulative cost after each.
 */
static size_t try_chunks(struct ct_meter *meter, const struct ct_trial *trial, size_t limit,
                         double budget_ns, struct ct_cost *sum, struct ct_cost *sums)
{
    meter->progress.show(meter->progress.context, trial->candidate.name);
    uint64_t end_ns = ct_now_ns() + (uint64_t)CT_MAX(budget_ns, 0);
    bool is_verified = warm_up(meter, trial);
    size_t count = 0;
    for (; is_verified && count < limit && (!count || ct_now_ns() < end_ns); count++) {
        is_verified = try_chunk(meter, trial, meter->chunks.items[count], sum);
        if (sums)
            sums[count] = *sum;
    }
    return is_verified ? count : 0;
}

bool ct_measure_current(struct ct_meter *meter, struct ct_trial *trial, double budget_ns)
{
    const struct ct_site_load *load = meter->load;
    struct ct_candidate *current = &trial->candidate;
    struct ct_cost cost = { 0 };
    if (!meter->chunks.count ||
        !(meter->baseline_count =
              try_chunks(meter, trial, meter->chunks.count, budget_ns, &cost, meter->baseline)))
        return false;
    /* Only a side that was not recorded goes by this machine. */
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        current->cpu_ns[direction] =
            cost.cpu_ns[direction] * load->uncompressed / cost.uncompressed;
    if (load->read_bytes > 0)
        current->cpu_ns[COMPTRACE_DECOMPRESS] =
            load->read_cpu_ns * load->uncompressed / load->read_bytes;
    current->cpu_ns[ct_direction_of(load)] = load->cpu_ns;
    current->elapsed_ns = load->elapsed_ns;
    current->compressed = load->compressed;
    current->is_size_exact = true;
    current->tried_bytes = cost.tried_bytes;
    meter->current = trial;
    return true;
}

/* `cost` and `baseline` are of the same chunks. */
static void forecast(const struct ct_meter *meter, struct ct_candidate *candidate,
                     const struct ct_cost *cost, const struct ct_cost *baseline)
{
    const struct ct_candidate *current = &meter->current->candidate;
    enum comptrace_direction own = ct_direction_of(meter->load);
    double tried_bytes = CT_MIN(cost->tried_bytes, current->tried_bytes);
    if (!candidate->is_size_exact && tried_bytes > candidate->tried_bytes)
        candidate->compressed = current->compressed * (cost->compressed / baseline->compressed);
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++) {
        /* A change that leaves the data as it is leaves the other side alone. */
        bool is_changed = direction == own || candidate->variation >= CT_OTHER_SETTING;
        candidate->cpu_ns[direction] =
            current->cpu_ns[direction] *
            (is_changed ? cost->cpu_ns[direction] / CT_MAX(baseline->cpu_ns[direction], 1) : 1);
    }
    /* Elapsed time follows CPU time, which is steadier, unless workers share the work. */
    candidate->elapsed_ns =
        current->elapsed_ns * (meter->load->settings.call.workers
                                   ? cost->elapsed_ns / CT_MAX(baseline->elapsed_ns, 1)
                                   : candidate->cpu_ns[own] / CT_MAX(current->cpu_ns[own], 1));
    candidate->tried_bytes = CT_MAX(candidate->tried_bytes, tried_bytes);
}

static size_t chunks_for(const struct ct_meter *meter, const struct ct_trial *trial)
{
    return CT_MIN(trial->max_chunks ? trial->max_chunks : SIZE_MAX, meter->baseline_count);
}

bool ct_measure(struct ct_meter *meter, struct ct_trial *trial, double budget_ns)
{
    struct ct_cost cost = { 0 };
    size_t count = try_chunks(meter, trial, chunks_for(meter, trial), budget_ns, &cost, NULL);
    if (count)
        forecast(meter, &trial->candidate, &cost, &meter->baseline[count - 1]);
    return count;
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

/* The CPU time of a round trip of so many of the site's bytes. */
static double time_for(const struct ct_meter *meter, const struct ct_candidate *candidate,
                       double bytes)
{
    return (candidate->cpu_ns[COMPTRACE_COMPRESS] + candidate->cpu_ns[COMPTRACE_DECOMPRESS]) *
           bytes / meter->load->uncompressed;
}

/* Chunks miss what a long window finds, so a winner's size comes from whole frames if it can. */
static bool replay_all_frames(struct ct_meter *meter, struct ct_trial *trial, uint64_t end_ns)
{
    const struct ct_algorithm algorithm = { trial->encoder.call.codec, trial->encoder.call.level };
    struct full_replay run = {
        .player = { .replacement = &algorithm, .uses_weights = true, .reuses_contexts = true },
        .end_ns = end_ns
    };
    const struct ct_replayed_frames *frames = &run.player.frames;
    ct_visit_calls(meter->workload, meter->load, play, &run);
    ct_player_finish(&run.player, run.is_late);
    const struct ct_replay_total *total =
        frames->totals.count == 1 ? frames->totals.items[0] : NULL;
    bool is_verified = !frames->outcomes[CT_ROUND_TRIP_FAILED];
    if (total && !run.is_late && !frames->outcomes[CT_HAS_GAP] &&
        !frames->outcomes[CT_HAS_NO_BYTES]) {
        trial->candidate.compressed =
            total->replayed_bytes * meter->load->uncompressed / total->uncompressed;
        trial->candidate.is_size_exact = true;
    }
    ct_player_free(&run.player);
    return is_verified;
}

/* The machine's speed drifts, so a winner is timed in turns with the current setting. */
static bool time_in_turns(struct ct_meter *meter, struct ct_trial *trial, uint64_t end_ns)
{
    struct ct_candidate *candidate = &trial->candidate;
    struct ct_cost old_cost = { 0 }, new_cost = { 0 };
    size_t count = chunks_for(meter, trial), limit = MAX_PASSES * count, turns = 0;
    bool is_verified = warm_up(meter, meter->current) && warm_up(meter, trial);
    for (size_t ahead = 0, behind = 0; is_verified && behind < limit && ct_now_ns() < end_ns;
         turns++) {
        uint64_t slice_end_ns = ct_now_ns() + TIME_SLICE_NS;
        do
            is_verified &=
                try_chunk(meter, meter->current, meter->chunks.items[ahead++ % count], &old_cost);
        while (ahead % count && ct_now_ns() < slice_end_ns);
        while (behind < ahead)
            is_verified &=
                try_chunk(meter, trial, meter->chunks.items[behind++ % count], &new_cost);
    }
    if (is_verified && turns >= MIN_TURNS) {
        forecast(meter, candidate, &new_cost, &old_cost);
        candidate->is_time_rough = false;
    }
    return is_verified;
}

bool ct_remeasure(struct ct_meter *meter, struct ct_trial *trial, double budget_ns)
{
    const struct ct_site_load *load = meter->load;
    const struct ct_candidate *candidate = &trial->candidate;
    uint64_t start_ns = ct_now_ns();
    double replay_ns = REPLAY_SHARE * budget_ns;
    meter->progress.show(meter->progress.context, candidate->name);
    bool can_replay = candidate->variation == CT_OTHER_SETTING && !load->is_incomplete &&
                      time_for(meter, candidate, load->recorded_bytes) < replay_ns;
    return (!can_replay || replay_all_frames(meter, trial, start_ns + (uint64_t)replay_ns)) &&
           time_in_turns(meter, trial, start_ns + (uint64_t)budget_ns);
}
