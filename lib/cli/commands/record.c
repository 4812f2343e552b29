/* comptrace record */
#include <limits.h>

#include "cli/commands/option_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/engines/recorder/recorder.h"
#include "cli/launch/environment.h"

static const char help[] =
    "Usage: comptrace record [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "Runs a command, and keeps its codec calls for `replay` and `advise`. THE FILE HOLDS\n"
    "THE DATA THAT WAS COMPRESSED, so only you can read it. The command keeps its stdio,\n"
    "signals and exit status.\n\n"
    "  -o FILE            the recording (default comptrace.rec)\n"
    "  --max-size SIZE    the file's limit (default none, or 256M with --sample)\n"
    "  --sample           stay within that by a weighted choice of whole frames from\n"
    "                     the whole run, and not by leaving out its end\n"
    "  --buffer SIZE      the shared memory that calls pass through (default 256M)\n"
    "  --patch VALUE      whether the codecs' code may be changed, as for `run`\n"
    "  --lossless         make the command wait when that is full, and drop "
    "nothing\n" CT_TAG_FLAG_HELP CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace record -o tar.rec -- bsdtar --zstd -cf include.tar.zst /usr/include\n";

enum { FLAG_MAX_SIZE = 0x100, FLAG_SAMPLE, FLAG_BUFFER, FLAG_LOSSLESS };
enum { DEFAULT_BUFFER_SIZE = 256 << 20, DEFAULT_SAMPLE_SIZE = 256 << 20 };

static int record_main(int argc, char **argv)
{
    const struct option flags[] = { CT_HELP_FLAG,
                                    CT_OUTPUT_FLAG,
                                    CT_FLAG("max-size", FLAG_MAX_SIZE),
                                    CT_SWITCH_FLAG("sample", FLAG_SAMPLE),
                                    CT_FLAG("buffer", FLAG_BUFFER),
                                    CT_SWITCH_FLAG("lossless", FLAG_LOSSLESS),
                                    ct_option_flag(CT_PATCH),
                                    CT_TAG_FLAG,
                                    CT_SYMBOL_FLAGS,
                                    { 0 } };
    struct ct_symbolizer symbolizer = { 0 };
    struct ct_config config;
    ct_config_init(&config);
    struct ct_record_options options = { .path = "comptrace.rec",
                                         .config = &config,
                                         .buffer_size = DEFAULT_BUFFER_SIZE };
    for (int flag; (flag = ct_next_flag(argc, argv, "+:ho:", flags, help));) {
        if (flag == 'o')
            options.path = ct_flag_output() ? optarg : "/dev/stdout";
        else if (flag == FLAG_MAX_SIZE)
            options.max_size = ct_flag_size("--max-size", 128 << 10, UINT64_C(1) << 50);
        else if (flag == FLAG_BUFFER)
            options.buffer_size = ct_flag_size("--buffer", 64 << 10, UINT64_C(2) << 30);
        else if (flag == FLAG_SAMPLE)
            options.is_sampling = true;
        else if (flag == FLAG_LOSSLESS)
            options.is_lossless = true;
        else if (flag == ct_option_flag(CT_PATCH).val)
            ct_read_option_flag(&config, flag);
        else if (!ct_read_tag_flag(&options.tags, flag))
            ct_read_symbol_flag(&symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 1, INT_MAX, "-- COMMAND");
    options.argv = argv + optind;
    if (!options.max_size)
        options.max_size = options.is_sampling ? DEFAULT_SAMPLE_SIZE : UINT64_MAX;
    ct_launch_add_debug_folders(&symbolizer.paths);
    int status = ct_record(&options, &symbolizer);
    ct_symbolizer_free(&symbolizer);
    return status;
}

const struct ct_subcommand ct_record_subcommand = {
    .name = "record",
    .purpose = "keep a command's calls, with their payloads",
    .main = record_main,
};
