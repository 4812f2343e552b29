#include "cli/formats/replay.h"

#include <math.h>

#include "cli/formats/recording/losses.h"
#include "cli/support/figures.h"
#include "cli/support/json_writer.h"
#include "cli/support/print.h"

static const struct {
    const char *key, *meaning;
} outcomes[CT_REPLAY_OUTCOMES] = {
    [CT_SAME_SIZE] = { "same_size", "replayed, with the recorded compressed size" },
    [CT_CHANGED_ON_PURPOSE] = { "changed", "replayed with the other codec or level" },
    [CT_LACKS_DICTIONARY] = { "dictionary_not_seen",
                              "differ in size: their dictionary was not seen" },
    [CT_LACKS_EARLIER_BLOCKS] = { "linked_blocks",
                                  "differ in size: the lz4 blocks that they follow are missing" },
    [CT_NEVER_ENDED] = { "never_ended", "were never ended, and are replayed as far as they went" },
    [CT_OTHER_SIZE] = { "other_size", "differ in size: another version, or an unrecorded setting" },
    [CT_HAS_GAP] = { "gap", "left out: the recording lacks some of their calls" },
    [CT_HAS_FAILED] = { "failed", "left out: they failed when they were recorded" },
    [CT_HAS_NO_BYTES] = { "no_bytes", "left out: their bytes could not be seen" },
    [CT_HAS_NO_CODER] = { "no_codec", "left out: this comptrace lacks their codec" },
    [CT_CANNOT_DECOMPRESS] = { "cannot_decompress",
                               "left out: decompressing them needs a dictionary or settings" },
    [CT_ROUND_TRIP_FAILED] = { "round_trip_failed", "FAILED their round trip" },
};

struct algorithm_name {
    char text[CT_ALGORITHM_SIZE];
};

static struct algorithm_name name_of(const struct ct_algorithm *algorithm)
{
    struct algorithm_name name;
    ct_algorithm_name(name.text, ct_codec_info(algorithm->codec)->name, algorithm->level, 0);
    return name;
}

static double mean_late_ns(const struct ct_replay_result *result)
{
    return (double)result->total_late_ns / (double)result->calls;
}

static void put_total(struct ct_json_writer *json, const struct ct_replay_total *total)
{
    ct_json_begin_object(json, NULL);
    ct_json_text(json, "algorithm", name_of(&total->algorithm).text);
    ct_json_text(json, "direction", ct_direction_names[total->direction]);
    ct_json_number(json, "frames", total->frames);
    ct_json_number(json, "calls", total->calls);
    ct_json_number(json, "uncompressed_bytes", total->uncompressed);
    ct_json_number(json, "recorded_compressed_bytes", total->recorded_bytes);
    ct_json_number(json, "compressed_bytes", total->replayed_bytes);
    ct_json_number(json, "recorded_time_ns", total->recorded_ns);
    ct_json_number(json, "time_ns", total->replayed_ns);
    ct_json_number(json, "recorded_cpu_ns",
                   total->lacks_recorded_cpu ? NAN : round(total->recorded_cpu_ns));
    ct_json_number(json, "cpu_ns", total->replayed_cpu_ns);
    ct_json_end_object(json);
}

void ct_print_replay_json(FILE *file, const struct ct_replay_result *result)
{
    const struct ct_replayed_frames *frames = &result->frames;
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_INDENTED);
    ct_json_begin_object(json, NULL);
    if (result->replacement)
        ct_json_text(json, "with", name_of(result->replacement).text);
    else
        ct_json_null(json, "with");
    ct_json_begin_array(json, "results");
    for (size_t i = 0; i < frames->totals.count; i++)
        put_total(json, frames->totals.items[i]);
    ct_json_end_array(json);

    ct_json_begin_object(json, "frames");
    for (size_t outcome = 0; outcome < CT_REPLAY_OUTCOMES; outcome++)
        if (frames->outcomes[outcome])
            ct_json_count(json, outcomes[outcome].key, frames->outcomes[outcome]);
    ct_json_end_object(json);
    ct_json_count(json, "calls", result->calls);
    ct_json_count(json, "elapsed_ns", result->elapsed_ns);
    ct_json_count(json, "peak_memory_bytes", result->peak_bytes);

    ct_json_begin_object(json, "late");
    ct_json_number(json, "mean_ns", result->is_paced ? mean_late_ns(result) : NAN);
    ct_json_number(json, "max_ns", result->is_paced ? (double)result->max_late_ns : NAN);
    ct_json_number(json, "calls_over_1_ms",
                   result->is_paced ? (double)result->calls_over_1_ms_late : NAN);
    ct_json_end_object(json);

    ct_json_boolean(json, "cut_off", result->is_cut_off);
    ct_json_begin_object(json, "calls_not_recorded");
    ct_json_count(json, "buffer_full", result->losses.buffer_full);
    ct_json_count(json, "too_large", result->losses.too_large);
    ct_json_count(json, "over_max_size", result->losses.over_max_size);
    ct_json_count(json, "not_chosen", result->losses.not_chosen);
    ct_json_end_object(json);
    ct_json_end_object(json);
    ct_json_finish(json);
}

static void print_totals(FILE *file, const struct ct_list *totals)
{
    bool by_cpu = true;
    for (size_t i = 0; i < totals->count; i++)
        by_cpu &= !((const struct ct_replay_total *)totals->items[i])->lacks_recorded_cpu;
    struct ct_text_table table = { .alignment = "lrrrrrr" };
    CT_TEXT_TABLE_ROW(&table, "recorded as", "frames", "uncompressed", "bytes then", "bytes now",
                      by_cpu ? "CPU then" : "elapsed then", by_cpu ? "CPU now" : "elapsed now");
    for (size_t i = 0; i < totals->count; i++) {
        const struct ct_replay_total *total = totals->items[i];
        ct_add_cell(&table, "%s %s", name_of(&total->algorithm).text,
                    ct_direction_names[total->direction]);
        CT_TEXT_TABLE_ROW(&table, CT_NUMBER(total->frames), CT_BYTES(total->uncompressed),
                          CT_NUMBER(total->recorded_bytes), CT_NUMBER(total->replayed_bytes),
                          CT_TIME(by_cpu ? total->recorded_cpu_ns : total->recorded_ns),
                          CT_TIME(by_cpu ? total->replayed_cpu_ns : total->replayed_ns));
    }
    ct_print_table(&table, file);
}

static void print_outcomes(FILE *file, const uint64_t counts[CT_REPLAY_OUTCOMES])
{
    struct ct_text_table table = { .alignment = "rl" };
    for (size_t outcome = 0; outcome < CT_REPLAY_OUTCOMES; outcome++) {
        if (counts[outcome]) {
            ct_add_cell(&table, "%s %s", CT_NUMBER(counts[outcome]),
                        counts[outcome] == 1 ? "frame" : "frames");
            CT_TEXT_TABLE_ROW(&table, outcomes[outcome].meaning);
        }
    }
    ct_print_table(&table, file);
}

void ct_print_replay_text(FILE *file, const struct ct_replay_result *result)
{
    const struct ct_replayed_frames *frames = &result->frames;
    fprintf(file, "Replayed %s calls in %s", CT_NUMBER(result->calls), CT_TIME(result->elapsed_ns));
    if (result->replacement)
        fprintf(file, ", with %s", name_of(result->replacement).text);
    fputs(".\n\n", file);
    print_totals(file, &frames->totals);
    fputc('\n', file);
    print_outcomes(file, frames->outcomes);
    fputc('\n', file);
    if (frames->totals.count && !frames->outcomes[CT_ROUND_TRIP_FAILED])
        fputs("Every round trip gave back the recorded bytes.\n", file);
    fprintf(file, "Peak memory: %s, with the decoders that check the round trips.\n",
            CT_BYTES(result->peak_bytes));
    if (result->is_paced)
        ct_print_paragraph(
            file, 0, "Calls started %s late on average, and %s at worst; %s were over 1 ms late.",
            CT_TIME(mean_late_ns(result)), CT_TIME(result->max_late_ns),
            CT_NUMBER(result->calls_over_1_ms_late));
    ct_print_losses(file, &result->losses, result->is_cut_off);
}
