#include "cli/engines/advice/trials.h"

#include <math.h>

#include "base/clock.h"
#include "cli/engines/advice/chunks.h"
#include "cli/engines/advice/ranking.h"
#include "cli/engines/coders/algorithm.h"
#include "cli/engines/coders/deflate_framing.h"
#include "cli/support/memory.h"

enum {
    SMALL_PAYLOAD = 16 << 10,
    MIN_CHUNKS_FOR_DICTIONARY = 100,
    DICTIONARY_SIZE = 32 << 10,
    TRAINING_SIZE = 100 * DICTIONARY_SIZE
};
enum { MIN_BUDGET_NS = 100000000, MAX_LEVELS = 40 };
/* Shares of the site's time budget. The rest is for measuring the winners again. */
#define GUESSING_SHARE 0.05
#define CURRENT_SHARE 0.15
#define VARIATION_SHARE 0.02
#define SCREENING_SHARE 0.45
/* Of the time that is left. */
#define WINNER_SHARE 0.4

struct trials {
    struct ct_meter meter;
    const struct ct_site_load *load;
    const struct ct_trial_options *options;
    struct ct_arena *arena;
    struct ct_site_advice *advice;
    struct ct_coder_settings
        own; /* the current setting, with a context for each frame if it has that */
    double budget_ns;
};

static struct ct_coder_settings reusing_context(struct ct_coder_settings settings)
{
    settings.call.flags = 0;
    return settings;
}

static enum ct_effort effort_of(const struct trials *trials, unsigned codec)
{
    unsigned own = trials->own.call.codec;
    return codec == own                               ? CT_NEW_SETTING
           : ct_format_of(codec) == ct_format_of(own) ? CT_NEW_LIBRARY
                                                      : CT_NEW_FORMAT;
}

/* A library without streams cannot stand in where a frame comes in parts. */
static bool can_stand_in(const struct trials *trials, const struct ct_coder_settings *settings)
{
    return ct_has_streams(settings) || !trials->load->has_split_frames;
}

static struct ct_trial *new_trial(struct trials *trials, enum ct_variation variation,
                                  struct ct_coder_settings settings)
{
    struct ct_trial *trial = ct_alloc(trials->arena, sizeof *trial);
    struct ct_candidate *candidate = &trial->candidate;
    candidate->variation = variation;
    candidate->effort =
        variation >= CT_TRAINED_DICTIONARY ? CT_NEW_FORMAT : effort_of(trials, settings.call.codec);
    candidate->codec = ct_codec_info(settings.call.codec)->name;
    /* A new format takes new code, which can keep its context. A lesser change does not. */
    trial->encoder = trial->decoder =
        candidate->effort == CT_NEW_FORMAT ? reusing_context(settings) : settings;
    /* With another library at the site, the other side keeps its own. */
    if (variation == CT_OTHER_DECODER)
        trial->encoder = trials->own;
    else if (candidate->effort == CT_NEW_LIBRARY &&
             ct_framing_of(&settings) == ct_framing_of(&trials->own))
        trial->decoder = trials->own;

    bool only_reads =
        trials->advice->direction == COMPTRACE_DECOMPRESS && variation < CT_OTHER_SETTING;
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, candidate->codec,
                      only_reads ? COMPTRACE_LEVEL_UNKNOWN : settings.call.level, 0);
    snprintf(candidate->name, sizeof candidate->name, "%s%s",
             variation == CT_NO_COMPRESSION ? "no compression" : algorithm,
             variation == CT_REUSED_CONTEXT       ? " with a reused context"
             : variation == CT_TRAINED_DICTIONARY ? " with a trained dictionary"
                                                  : "");
    return trial;
}

static void add_if_measured(struct trials *trials, struct ct_trial *trial, double budget_ns)
{
    if (ct_measure(&trials->meter, trial, budget_ns))
        ct_append(trials->arena, &trials->advice->candidates, &trial->candidate);
}

static void try_variation(struct trials *trials, enum ct_variation variation,
                          struct ct_coder_settings settings)
{
    add_if_measured(trials, new_trial(trials, variation, settings),
                    VARIATION_SHARE * trials->budget_ns);
}

/* A reader's call says nothing of how to encode, so ct_settings_with would drop its framing. */
static struct ct_coder_settings settings_with(const struct trials *trials, unsigned codec,
                                              int32_t level)
{
    struct ct_coder_settings settings = trials->own;
    settings.call.direction = COMPTRACE_COMPRESS;
    settings = ct_settings_with(settings, codec, level);
    settings.call.direction = trials->own.call.direction;
    return settings;
}

static void try_other_decoders(struct trials *trials)
{
    for (size_t row = 0; row < CT_CODEC_ROWS; row++) {
        unsigned codec = ct_codecs[row].number;
        if (!(trials->advice->other_libraries & ct_codec_bit(codec)))
            continue;
        struct ct_coder_settings settings = settings_with(trials, codec, COMPTRACE_LEVEL_UNKNOWN);
        if (can_stand_in(trials, &settings) &&
            ct_framing_of(&settings) == ct_framing_of(&trials->own))
            try_variation(trials, CT_OTHER_DECODER, settings);
    }
}

/* It is trained on the second half of the chunks, and measured on the first. */
static void try_dictionary(struct trials *trials)
{
    const struct ct_coder *zstd = ct_coder_for(CT_ZSTD);
    const struct ct_list *chunks = &trials->meter.chunks;
    size_t half = chunks->count / 2, count = 0;
    if (!zstd || chunks->count < MIN_CHUNKS_FOR_DICTIONARY ||
        trials->load->uncompressed > SMALL_PAYLOAD * trials->load->frames)
        return;
    trials->options->progress.show(trials->options->progress.context, "training a dictionary");
    struct ct_buffer samples = { 0 };
    size_t *sizes = ct_alloc(trials->arena, half * sizeof *sizes);
    for (; count < half && samples.size < TRAINING_SIZE; count++) {
        const struct ct_chunk *chunk = chunks->items[half + count];
        ct_buffer_add(&samples, chunk->bytes.bytes, sizes[count] = chunk->bytes.size);
    }
    struct ct_coder_settings settings = settings_with(trials, CT_ZSTD, zstd->default_level);
    void *dictionary = ct_alloc(trials->arena, DICTIONARY_SIZE);
    settings.call.window_log = 0;
    settings.dictionary = dictionary;
    settings.dictionary_parameters = (struct ct_parameters){ 0 };
    settings.dictionary_size = zstd->train(dictionary, CT_MIN(DICTIONARY_SIZE, samples.size / 10),
                                           samples.bytes, sizes, (unsigned)count);
    free(samples.bytes);
    if (!settings.dictionary_size)
        return;
    struct ct_trial *trial = new_trial(trials, CT_TRAINED_DICTIONARY, settings);
    trial->max_chunks = half;
    add_if_measured(trials, trial, VARIATION_SHARE * trials->budget_ns);
}

static void add_no_compression(struct trials *trials)
{
    struct ct_candidate *none = &new_trial(trials, CT_NO_COMPRESSION, trials->own)->candidate;
    none->compressed = trials->load->uncompressed;
    none->is_size_exact = true;
    ct_append(trials->arena, &trials->advice->candidates, none);
}

/* The levels of one codec that are to be tried, from the lowest up. */
struct ladder {
    int32_t levels[MAX_LEVELS];
    size_t count, tried;
    double last_ns; /* of compressing, at the last level that was tried */
};

static struct ladder usual_levels(const struct ct_coder *coder)
{
    struct ladder ladder = { 0 };
    const int32_t *levels = coder->levels_to_try;
    for (size_t i = 0; i < CT_COUNT(coder->levels_to_try) && (!i || levels[i] > levels[i - 1]); i++)
        ladder.levels[ladder.count++] = levels[i];
    return ladder;
}

/* A setting is the easiest change, so no positive level below the current one is left out. */
static struct ladder own_levels(const struct ct_coder_settings *own)
{
    const struct ladder usual = usual_levels(ct_coder_for(own->call.codec));
    int32_t current = ct_level_of(own);
    struct ladder ladder = { 0 };
    size_t i = 0;
    for (; i < usual.count && usual.levels[i] < 1; i++)
        if (usual.levels[i] != current)
            ladder.levels[ladder.count++] = usual.levels[i];
    for (int32_t level = 1; level < current; level++)
        ladder.levels[ladder.count++] = level;
    for (; i < usual.count; i++)
        if (usual.levels[i] > current)
            ladder.levels[ladder.count++] = usual.levels[i];
    return ladder;
}

static struct ladder levels_of(const struct trials *trials, unsigned codec)
{
    const struct ct_coder *coder = ct_coder_for(codec);
    if (!coder)
        return (struct ladder){ 0 };
    if (codec == trials->own.call.codec)
        return own_levels(&trials->own);
    struct ct_coder_settings settings = settings_with(trials, codec, coder->default_level);
    bool is_tried =
        effort_of(trials, codec) == CT_NEW_FORMAT
            ? trials->options->wishes.formats & ct_codec_bit(ct_format_of(codec))
            : trials->advice->direction == COMPTRACE_COMPRESS && can_stand_in(trials, &settings);
    return is_tried ? usual_levels(coder) : (struct ladder){ 0 };
}

/*
 * The site's own codec goes first, up to its level. Then it is always the turn of the codec whose
 * last level was fastest, so if the time runs out, only the slowest choices are left untried.
 */
static size_t next_row(const struct trials *trials, const struct ladder ladders[CT_CODEC_ROWS],
                       bool favours_own)
{
    size_t next = ct_codec_row(trials->own.call.codec);
    const struct ladder *own = &ladders[next];
    if (favours_own && own->tried < own->count &&
        own->levels[own->tried] < ct_level_of(&trials->own))
        return next;
    for (size_t row = 0; row < CT_CODEC_ROWS; row++)
        if (ladders[row].tried < ladders[row].count &&
            (ladders[next].tried == ladders[next].count ||
             ladders[row].last_ns < ladders[next].last_ns))
            next = row;
    return next;
}

static void screen_levels(struct trials *trials)
{
    double budget_ns = SCREENING_SHARE * trials->budget_ns;
    uint64_t start_ns = ct_now_ns();
    struct ladder ladders[CT_CODEC_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < CT_CODEC_ROWS; row++) {
        ladders[row] = levels_of(trials, ct_codecs[row].number);
        count += ladders[row].count;
    }
    for (size_t left = count; left > 0; left--) {
        double used = (double)(ct_now_ns() - start_ns) / budget_ns;
        if (used >= 1) {
            trials->advice->untried = left;
            return;
        }
        size_t row = next_row(trials, ladders, used < 0.5);
        struct ladder *ladder = &ladders[row];
        struct ct_trial *trial = new_trial(
            trials, CT_OTHER_SETTING,
            settings_with(trials, ct_codecs[row].number, ladder->levels[ladder->tried++]));
        add_if_measured(trials, trial, budget_ns / (double)count / 2);
        ladder->last_ns = trial->candidate.cpu_ns[COMPTRACE_COMPRESS];
    }
}

/* NULL once all are measured again. */
static struct ct_trial *next_winner(const struct ct_site_advice *advice)
{
    for (size_t i = 0; i < CT_EFFORTS + CT_GOALS; i++) {
        struct ct_trial *winner =
            (struct ct_trial *)(i < CT_EFFORTS ? advice->recommended[i]
                                               : advice->best[i - CT_EFFORTS]);
        if (winner && !winner->is_remeasured && winner->candidate.variation != CT_NO_COMPRESSION)
            return winner;
    }
    return NULL;
}

static void remove_candidate(struct ct_list *candidates, const struct ct_candidate *candidate)
{
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->items[i] != candidate)
            candidates->items[kept++] = candidates->items[i];
    candidates->count = kept;
}

/* A better measurement may change the ranking, and then the new winner is measured again too. */
static void choose_winners(struct trials *trials)
{
    for (;;) {
        ct_rank_candidates(trials->arena, trials->advice, trials->options->wishes.tolerance);
        struct ct_trial *winner = next_winner(trials->advice);
        double left_ns = (double)trials->options->deadline_ns - (double)ct_now_ns();
        if (!winner)
            return;
        winner->is_remeasured = winner->candidate.is_time_rough = true;
        if (left_ns > 0 && !ct_remeasure(&trials->meter, winner, WINNER_SHARE * left_ns))
            remove_candidate(&trials->advice->candidates, &winner->candidate);
    }
}

static void try_candidates(struct trials *trials)
{
    const struct ct_site_advice *advice = trials->advice;
    uint64_t allowed = trials->options->wishes.formats;
    if (advice->has_context_per_frame)
        try_variation(trials, CT_REUSED_CONTEXT, reusing_context(trials->own));
    if (advice->direction == COMPTRACE_DECOMPRESS)
        try_other_decoders(trials);
    /* How the data is written is then for the writer's advice to say. */
    if (advice->writer_number)
        return;
    if (allowed & CT_UNCOMPRESSED_FORMAT)
        add_no_compression(trials);
    if (allowed & CT_DICTIONARY_FORMAT &&
        !(trials->own.dictionary && trials->own.call.codec == CT_ZSTD))
        try_dictionary(trials);
    screen_levels(trials);
}

/* A reader's payloads are compressed again, at the level that comes nearest to their size. */
static void guess_writers_level(struct trials *trials)
{
    unsigned codec = trials->own.call.codec;
    const struct ct_coder *coder = ct_coder_for(codec);
    const struct ladder ladder = usual_levels(coder);
    uint64_t end_ns = ct_now_ns() + (uint64_t)(GUESSING_SHARE * trials->budget_ns);
    int32_t nearest = coder->default_level;
    double least_error = INFINITY, size = INFINITY;
    for (size_t i = 0; i < ladder.count && size > 1; i++) {
        /* The default is the likeliest, so it is reached however little time there is. */
        if (ladder.levels[i] > coder->default_level && ct_now_ns() > end_ns)
            break;
        struct ct_coder_settings settings = settings_with(trials, codec, ladder.levels[i]);
        size = ct_size_against_recorded(
            &trials->meter, &(struct ct_trial){ .encoder = settings, .decoder = settings });
        if (fabs(size - 1) < least_error) {
            least_error = fabs(size - 1);
            nearest = ladder.levels[i];
        }
    }
    trials->own = settings_with(trials, codec, nearest);
}

/* The site's settings, without what holds only for the one frame that they were taken from. */
static struct ct_coder_settings settings_of(const struct ct_site_load *load)
{
    struct ct_coder_settings settings = load->settings;
    settings.call.flags = ct_has_context_per_frame(load) ? CT_CALL_NEW_CONTEXT : 0;
    /* These headers may hold the frame's size, and zstd fits its window to that size. */
    if (settings.call.codec == CT_ZSTD || settings.call.codec == CT_LZ4) {
        settings.call.head_size = 0;
        settings.call.window_log = settings.is_one_shot ? 0 : settings.call.window_log;
    }
    if (settings.call.codec == CT_ZSTD)
        settings.call.function[0] = '\0';
    return settings;
}

static struct ct_site_cost cost_of(const struct ct_site_load *load)
{
    return (struct ct_site_cost){ .site = load->site,
                                  .frames = load->frames,
                                  .uncompressed = load->uncompressed,
                                  .compressed = load->compressed,
                                  .cpu_ns = load->cpu_ns,
                                  .elapsed_ns = load->elapsed_ns };
}

static void count_reads(struct ct_site_advice *advice, const struct ct_site_load *load,
                        double given)
{
    if (advice->direction == COMPTRACE_COMPRESS) {
        advice->are_reads_given = given >= 0;
        advice->reads = load->read_bytes / load->uncompressed;
    } else {
        double written = load->new_bytes + load->own_bytes;
        advice->are_reads_given = given > 0;
        advice->reads = written > 0 ? CT_MAX(load->uncompressed / written, 1) : 1;
    }
    if (advice->are_reads_given)
        advice->reads = given;
}

static struct ct_site_advice *new_advice(struct ct_arena *arena, const struct ct_site_load *load,
                                         const struct ct_trial_options *options)
{
    const struct ct_recorded_call *call = &load->settings.call;
    struct ct_site_advice *advice = ct_alloc(arena, sizeof *advice);
    *advice = (struct ct_site_advice){
        .now = cost_of(load),
        .direction = ct_direction_of(load),
        .writer_number = options->writer_number,
        .is_cpu_unknown = load->is_cpu_unknown,
        .has_dictionary = call->flags & COMPTRACE_DICTIONARY,
        .is_dictionary_kept = load->settings.dictionary,
        .has_workers = call->workers > 0,
        .has_context_per_frame = ct_has_context_per_frame(load),
    };
    count_reads(advice, load, options->wishes.reads);
    for (size_t i = 0; i < load->members.count; i++) {
        struct ct_site_cost *member = ct_alloc(arena, sizeof *member);
        *member = cost_of(load->members.items[i]);
        ct_append(arena, &advice->members, member);
    }
    for (size_t row = 0; row < CT_CODEC_ROWS; row++) {
        unsigned codec = ct_codecs[row].number;
        if (codec != call->codec && ct_format_of(codec) == ct_format_of(call->codec))
            *(ct_coder_for(codec) ? &advice->other_libraries : &advice->missing_libraries) |=
                ct_codec_bit(codec);
    }
    return advice;
}

struct ct_site_advice *ct_run_trials(struct ct_workload *workload, const struct ct_site_load *load,
                                     const struct ct_trial_options *options)
{
    struct ct_site_advice *advice = new_advice(&workload->arena, load, options);
    struct trials trials = {
        .meter = { .workload = workload, .load = load, .progress = options->progress },
        .load = load,
        .options = options,
        .arena = &workload->arena,
        .advice = advice,
        .own = settings_of(load),
        .budget_ns = CT_MAX((double)options->deadline_ns - (double)ct_now_ns(), MIN_BUDGET_NS)
    };
    ct_meter_start(&trials.meter, trials.budget_ns);
    if (advice->direction == COMPTRACE_DECOMPRESS)
        guess_writers_level(&trials);
    struct ct_trial *current = new_trial(&trials, CT_CURRENT_SETTING, trials.own);
    if (load->compressed > 0 &&
        ct_measure_current(&trials.meter, current, CURRENT_SHARE * trials.budget_ns)) {
        ct_append(trials.arena, &advice->candidates, advice->current = &current->candidate);
        try_candidates(&trials);
        choose_winners(&trials);
    }
    ct_meter_free(&trials.meter);
    return advice->current ? advice : NULL;
}
