/* comptrace replay */
#include "cli/engines/replay/replay.h"
#include "cli/commands/subcommand.h"
#include "cli/engines/coders/algorithm.h"
#include "cli/formats/replay.h"
#include "cli/support/exit_status.h"
#include "cli/support/flags.h"
#include "cli/support/output.h"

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

enum { FLAG_SPEED = 0x100, FLAG_WITH, FLAG_FORMAT };

static int replay_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("speed", FLAG_SPEED),
                                           CT_FLAG("with", FLAG_WITH),
                                           CT_FLAG("format", FLAG_FORMAT),
                                           { 0 } };
    static const char *const formats[] = { "text", "json", NULL };
    double speed = 1;
    struct ct_algorithm algorithm, *replacement = NULL;
    const char *path = NULL;
    bool wants_json = false;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o') {
            path = ct_flag_output();
        } else if (flag == FLAG_SPEED) {
            speed = ct_flag_number("--speed", 0, 1e9);
        } else if (flag == FLAG_FORMAT) {
            wants_json = ct_flag_word("--format", formats);
        } else {
            algorithm = ct_parse_algorithm("--with", optarg);
            replacement = &algorithm;
        }
    }
    ct_expect_operands(argc, argv, 1, 1, "FILE");
    struct ct_replay_result result = ct_replay(argv[optind], speed, replacement);
    struct ct_output output;
    (wants_json ? ct_print_replay_json : ct_print_replay_text)(ct_output_begin(&output), &result);
    ct_arena_free(&result.frames.arena);
    if (!ct_output_finish(&output, path))
        return CT_EXIT_BAD_INPUT;
    return result.frames.outcomes[CT_ROUND_TRIP_FAILED] ? CT_EXIT_FAILED_CHECK : 0;
}

const struct ct_subcommand ct_replay_subcommand = {
    .name = "replay",
    .purpose = "make a recording's calls again, with any codec",
    .main = replay_main,
};
