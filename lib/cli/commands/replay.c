/* comptrace replay */
#include <sys/resource.h>

#include "base/clock.h"
#include "cli/commands/subcommand.h"
#include "cli/engines/replay/player.h"
#include "cli/support/figures.h"
#include "cli/support/flags.h"
#include "cli/support/json_output.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/print.h"

static const char help[] =
    "Usage: comptrace replay [OPTION]... FILE\n"
    "Makes a recording's calls again on the real codecs, in the same order and with\n"
    "the same timing, on one thread. It checks every round trip, and exits 1 if one\n"
    "fails. - is stdin.\n\n"
    "  --speed FACTOR     divides the waits (default 1); 0 drops them\n"
    "  --with ALGORITHM   use this codec and level instead, as in zstd:1 or snappy\n"
    "  --format FORMAT    text (the default) or json\n"
    "  -o FILE            write to FILE, whole or not at all\n\n"
    "Example:\n"
    "  comptrace replay --speed 0 --with zstd:1 comptrace.rec\n";

enum { FLAG_SPEED = 0x100, FLAG_WITH, FLAG_FORMAT, LATE_NS = 1000000, SPIN_NS = 100000 };

static const struct {
    const char *name, *meaning;
} fates[CT_FATES] = {
    [CT_SAME_SIZE] = { "same_size", "replayed, with the recorded compressed size" },
    [CT_CHANGED_ON_PURPOSE] = { "changed", "replayed with the other codec or level" },
    [CT_LACKS_DICTIONARY] = { "dictionary_not_seen",
                              "differ in size: their dictionary was not seen" },
    [CT_LACKS_EARLIER_BLOCKS] = { "linked_blocks",
                                  "differ in size: lz4's linked blocks are replayed singly" },
    [CT_NEVER_ENDED] = { "never_ended", "were never ended, and are replayed as far as they went" },
    [CT_OTHER_SIZE] = { "other_size", "differ in size: another version, or an unrecorded setting" },
    [CT_HAS_GAP] = { "gap", "left out: the recording lacks some of their calls" },
    [CT_HAS_FAILED] = { "failed", "left out: they failed when they were recorded" },
    [CT_HAS_NO_BYTES] = { "no_bytes", "left out: their bytes could not be seen" },
    [CT_HAS_NO_CODER] = { "no_codec", "left out: this comptrace lacks their codec" },
    [CT_CANNOT_UNPACK] = { "cannot_decompress",
                           "left out: decompressing them needs a dictionary or settings" },
    [CT_ROUND_TRIP_FAILED] = { "round_trip_failed", "FAILED their round trip" },
};

struct replay {
    struct ct_recording recording;
    struct ct_player player;
    double speed;
    uint64_t calls, late_calls, latest_ns, all_late_ns, elapsed_ns, peak_bytes;
};

/* The last stretch is spun, since a sleep may overshoot by more than a short call takes. */
static void wait_for_turn(struct replay *replay, uint64_t due_ns)
{
    uint64_t now = ct_now_ns();
    for (; now < due_ns; now = ct_now_ns()) {
        uint64_t sleep_ns = due_ns - now - CT_MIN(due_ns - now, SPIN_NS);
        if (sleep_ns)
            nanosleep(&(struct timespec){ (time_t)(sleep_ns / CT_NS_PER_SECOND),
                                          (long)(sleep_ns % CT_NS_PER_SECOND) },
                      NULL);
    }
    replay->late_calls += now - due_ns > LATE_NS;
    replay->all_late_ns += now - due_ns;
    replay->latest_ns = CT_MAX(replay->latest_ns, now - due_ns);
}

static void play_all(struct replay *replay)
{
    struct ct_recording *recording = &replay->recording;
    uint64_t start_ns = ct_now_ns(), first_ns = 0;
    while (ct_recording_next_call(recording)) {
        if (replay->calls++ == 0) {
            first_ns = recording->call.unix_ns;
            start_ns = ct_now_ns();
        }
        if (replay->speed > 0)
            wait_for_turn(replay,
                          start_ns +
                              (uint64_t)CT_MIN(
                                  (double)(CT_MAX(recording->call.unix_ns, first_ns) - first_ns) /
                                      replay->speed,
                                  0x1p62));
        ct_player_play(&replay->player, recording);
    }
    const struct ct_losses *losses = &recording->losses;
    ct_player_finish(&replay->player, !recording->has_end || losses->buffer_full ||
                                          losses->too_large || losses->over_max_size);
    replay->elapsed_ns = ct_now_ns() - start_ns;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    replay->peak_bytes = (uint64_t)usage.ru_maxrss << 10;
}

static struct ct_figure algorithm_of(unsigned codec, int32_t level)
{
    struct ct_figure name;
    ct_algorithm_name(name.text, ct_codec_info(codec)->name, level, 0);
    return name;
}

static void print_json(FILE *file, const struct replay *replay)
{
    const struct ct_player *player = &replay->player;
    const struct ct_losses *losses = &replay->recording.losses;
    json_t *rows = json_array(), *frames = json_object();
    for (size_t i = 0; i < player->scores.count; i++) {
        const struct ct_score *score = player->scores.items[i];
        json_array_append_new(
            rows,
            json_pack("{ss ss so so so so so so so}", "algorithm",
                      algorithm_of(score->codec, score->level).text, "direction",
                      ct_direction_names[score->direction], "frames",
                      ct_jansson_number(true, score->frames), "calls",
                      ct_jansson_number(true, score->calls), "uncompressed_bytes",
                      ct_jansson_number(true, score->uncompressed), "recorded_compressed_bytes",
                      ct_jansson_number(true, score->recorded_bytes), "compressed_bytes",
                      ct_jansson_number(true, score->replayed_bytes), "recorded_time_ns",
                      ct_jansson_number(true, score->recorded_ns), "time_ns",
                      ct_jansson_number(true, score->replayed_ns)));
    }
    for (size_t fate = 0; fate < CT_FATES; fate++)
        if (player->fates[fate])
            json_object_set_new(frames, fates[fate].name,
                                ct_jansson_number(true, (double)player->fates[fate]));
    bool is_paced = replay->speed > 0 && replay->calls;
    ct_json_print(
        file,
        json_pack("{so so so so so so s{so so so} sb s{so so so so}}", "with",
                  player->other
                      ? json_string(algorithm_of(player->other->codec, player->other->level).text)
                      : json_null(),
                  "results", rows, "frames", frames, "calls",
                  ct_jansson_number(true, (double)replay->calls), "elapsed_ns",
                  ct_jansson_number(true, (double)replay->elapsed_ns), "peak_memory_bytes",
                  ct_jansson_number(true, (double)replay->peak_bytes), "late", "mean_ns",
                  ct_jansson_number(is_paced, (double)replay->all_late_ns / (double)replay->calls),
                  "max_ns", ct_jansson_number(is_paced, (double)replay->latest_ns),
                  "calls_over_1_ms", ct_jansson_number(is_paced, (double)replay->late_calls),
                  "cut_off", !replay->recording.has_end, "calls_not_recorded", "buffer_full",
                  ct_jansson_number(true, (double)losses->buffer_full), "too_large",
                  ct_jansson_number(true, (double)losses->too_large), "over_max_size",
                  ct_jansson_number(true, (double)losses->over_max_size), "not_chosen",
                  ct_jansson_number(true, (double)losses->not_chosen)));
}

static void print_text(FILE *file, const struct replay *replay)
{
    const struct ct_player *player = &replay->player;
    fprintf(file, "Replayed %s calls in %s%s%s.\n\n", CT_NUMBER(replay->calls),
            CT_TIME(replay->elapsed_ns), player->other ? ", with " : "",
            player->other ? algorithm_of(player->other->codec, player->other->level).text : "");
    struct ct_text_table table = { .alignment = "lrrrrrr" };
    CT_TEXT_TABLE_ROW(&table, "recorded as", "frames", "uncompressed", "bytes then", "bytes now",
                      "time then", "time now");
    for (size_t i = 0; i < player->scores.count; i++) {
        const struct ct_score *score = player->scores.items[i];
        ct_add_cell(&table, "%s %s", algorithm_of(score->codec, score->level).text,
                    ct_direction_names[score->direction]);
        CT_TEXT_TABLE_ROW(&table, CT_NUMBER(score->frames), CT_BYTES(score->uncompressed),
                          CT_NUMBER(score->recorded_bytes), CT_NUMBER(score->replayed_bytes),
                          CT_TIME(score->recorded_ns), CT_TIME(score->replayed_ns));
    }
    ct_print_table(&table, file);
    fputc('\n', file);
    table = (struct ct_text_table){ .alignment = "rl" };
    for (size_t fate = 0; fate < CT_FATES; fate++) {
        if (player->fates[fate]) {
            ct_add_cell(&table, "%s %s", CT_NUMBER(player->fates[fate]),
                        player->fates[fate] == 1 ? "frame" : "frames");
            CT_TEXT_TABLE_ROW(&table, fates[fate].meaning);
        }
    }
    ct_print_table(&table, file);
    fputs(player->fates[CT_ROUND_TRIP_FAILED] || !player->scores.count
              ? "\n"
              : "\nEvery round trip gave back the recorded bytes.\n",
          file);
    fprintf(file, "Peak memory: %s, with the decoders that check the round trips.\n",
            CT_BYTES(replay->peak_bytes));
    if (replay->speed > 0 && replay->calls)
        ct_print_paragraph(
            file, 0, "Calls started %s late on average, and %s at worst; %s were over 1 ms late.",
            CT_TIME((double)replay->all_late_ns / (double)replay->calls),
            CT_TIME(replay->latest_ns), CT_NUMBER(replay->late_calls));
    ct_print_losses(file, &replay->recording.losses, replay->recording.has_end);
}

static int replay_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("speed", FLAG_SPEED),
                                           CT_FLAG("with", FLAG_WITH),
                                           CT_FLAG("format", FLAG_FORMAT),
                                           { 0 } };
    static const char *const formats[] = { "text", "json", NULL };
    struct replay replay = { .speed = 1 };
    struct ct_recorded_call other;
    const char *path = NULL;
    bool wants_json = false;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o') {
            path = ct_flag_output();
        } else if (flag == FLAG_SPEED) {
            replay.speed = ct_flag_number("--speed", 0, 1e9);
        } else if (flag == FLAG_FORMAT) {
            wants_json = ct_flag_word("--format", formats);
        } else {
            other = ct_parse_algorithm("--with", optarg);
            replay.player.other = &other;
        }
    }
    ct_expect_operands(argc, argv, 1, 1, "FILE");
    ct_recording_open_or_fail(&replay.recording, argv[optind]);
    play_all(&replay);
    if (replay.recording.cause[0])
        ct_fail("%s: %s", argv[optind], replay.recording.cause);
    struct ct_output output;
    (wants_json ? print_json : print_text)(ct_output_begin(&output), &replay);
    int status = !ct_output_finish(&output, path)            ? CT_EXIT_BAD_INPUT
                 : replay.player.fates[CT_ROUND_TRIP_FAILED] ? CT_EXIT_FAILED_CHECK
                                                             : 0;
    ct_player_free(&replay.player);
    ct_recording_close(&replay.recording);
    return status;
}

const struct ct_subcommand ct_replay_subcommand = {
    .name = "replay",
    .purpose = "make a recording's calls again, with any codec",
    .main = replay_main,
};
