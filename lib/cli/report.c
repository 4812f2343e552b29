/* comptrace report */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/load.h"
#include "cli/merge.h"
#include "cli/names/flags.h"
#include "cli/show.h"

static const char help[] =
    "Usage: comptrace report [OPTION]... PROFILE...\n"
    "Adds up saved profiles and live files, and prints the result. - is stdin.\n\n"
    "  --format FORMAT    " CT_FORMAT_CHOICES " (default: text)\n"
    "  -o FILE            write to FILE, whole or not at all\n"
    "  --top N            text: the sites shown (default 10; 0 for all)\n"
    "  --frames N         text: the frames shown of each (default 12; 0 for all)\n"
    "  --value VALUE      folded: time (the default, in ns), calls, uncompressed or\n"
    "                     compressed (in bytes)\n" CT_NAME_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace report --format folded comptrace.json | flamegraph.pl > flame.svg\n";

/* In the order of enum ct_sum. */
static const char *const value_names[] = { "calls", "uncompressed", "compressed", "time", NULL };

enum { FLAG_FORMAT = 0x100, FLAG_TOP, FLAG_FRAMES, FLAG_VALUE };

struct request {
    struct ct_presentation how;
    const char *output;
    struct ct_names names;
    bool wants_help;
};

static bool take_word(const char *flag, const char *const *words, const char *allowed, int *index)
{
    *index = ct_word_index(words, optarg, strlen(optarg));
    return *index >= 0 || ct_complain("%s %s is not allowed; expected %s", flag, optarg, allowed);
}

static bool take_limit(const char *flag, size_t *limit)
{
    char *end;
    *limit = strtoul(optarg, &end, 10);
    return (*optarg >= '0' && *optarg <= '9' && !*end) ||
           ct_complain("%s %s is not allowed; expected a whole number, or 0 for all", flag, optarg);
}

static bool take_flag(struct request *request, int flag, char **argv)
{
    int index;
    switch (flag) {
    case 'h':
        request->wants_help = true;
        return true;
    case 'o':
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return true;
    case FLAG_FORMAT:
        if (!take_word("--format", ct_format_names, CT_FORMAT_CHOICES, &index))
            return false;
        request->how.format = (enum ct_format)index;
        return true;
    case FLAG_VALUE:
        if (!take_word("--value", value_names, "time, calls, uncompressed or compressed", &index))
            return false;
        request->how.folded_value = (enum ct_sum)index;
        return true;
    case FLAG_TOP:
        return take_limit("--top", &request->how.style.site_limit);
    case FLAG_FRAMES:
        return take_limit("--frames", &request->how.style.frame_limit);
    case CT_FLAG_DEBUG_DIR:
    case CT_FLAG_SYSROOT:
        return ct_take_name_flag(&request->names.paths, flag, optarg);
    default:
        ct_complain_of_flag(flag, argv);
        return false;
    }
}

static comptrace_snapshot *add_up(char *const *paths, struct ct_names *names)
{
    comptrace_snapshot *sum = NULL;
    for (; *paths; paths++) {
        comptrace_snapshot *part = ct_load(*paths);
        if (!part) {
            ct_snapshot_free(sum);
            return NULL;
        }
        sum = ct_merge(sum, part, names);
    }
    return ct_merge_finish(sum, names);
}

static bool present(const comptrace_snapshot *snapshot, const struct request *request)
{
    int error = request->output ? ct_save(snapshot, request->how, request->output)
                                : ct_show(snapshot, request->how, STDOUT_FILENO);
    /* A reader such as `head` may have seen enough. */
    return !error || error == -EPIPE ||
           ct_complain("cannot write %s: %s", request->output ? request->output : "the report",
                       strerror(-error));
}

int ct_report_command(int argc, char **argv)
{
    static const struct option flags[] = {
        { "help", no_argument, NULL, 'h' },
        { "output", required_argument, NULL, 'o' },
        { "format", required_argument, NULL, FLAG_FORMAT },
        { "top", required_argument, NULL, FLAG_TOP },
        { "frames", required_argument, NULL, FLAG_FRAMES },
        { "value", required_argument, NULL, FLAG_VALUE },
        CT_DEBUG_DIR_FLAG,
        CT_SYSROOT_FLAG,
        { 0 },
    };
    struct request request = { .how = { CT_FORMAT_TEXT, CT_USUAL_STYLE, CT_SUM_TIME } };
    for (int flag; (flag = getopt_long(argc, argv, ":ho:", flags, NULL)) != -1;)
        if (!take_flag(&request, flag, argv))
            return CT_EXIT_BAD_INPUT;
    if (request.wants_help) {
        fputs(help, stdout);
        return 0;
    }
    if (optind == argc) {
        ct_complain("no profile was named; try `comptrace report comptrace.json`");
        return CT_EXIT_BAD_INPUT;
    }
    comptrace_snapshot *sum = add_up(argv + optind, &request.names);
    bool done = sum && present(sum, &request);
    ct_snapshot_free(sum);
    ct_names_free(&request.names);
    return done ? 0 : CT_EXIT_BAD_INPUT;
}
