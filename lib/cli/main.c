#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/support/command.h"
#include "comptrace.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
} subcommands[] = {
    { "run", ct_run_command, "profile a command and all that it starts" },
    { "report", ct_report_command,
      "print saved profiles or live files as text, JSON, pprof or HTML" },
    { "doctor", ct_doctor_command, "say which of a program's codecs can be seen, and how" },
    { "ctl", ct_ctl_command, "read or set a live file's options and statistics" },
    { "top", ct_top_command, "show a live file's rates and busiest sites" },
    { "tail", ct_tail_command, "print a live file's recent samples as JSON Lines" },
    { "save", ct_save_command, "save what a live file gains in each interval" },
    { "serve", ct_serve_command, "answer HTTP with pprof, metrics, JSON and the report" },
    { "record", ct_record_command, "keep a command's calls, with their payloads" },
    { "replay", ct_replay_command, "make a recording's calls again, with any codec" },
    { "advise", ct_advise_command, "find the best codec and level for each recorded site" },
    { "diff", ct_diff_command, "compare profiles, and say which changes are significant" },
    { "merge", ct_merge_command, "add many profiles up into one" },
    { "export", ct_export_command, "add profiles and recordings to a Parquet dataset" },
    { "query", ct_query_command, "run SQL on a dataset, or print the fleet's summary" },
};

static void print_usage(FILE *file)
{
    fputs("Usage: comptrace SUBCOMMAND [ARGUMENT]...\n"
          "Shows which stacks compress how much, at what level, ratio and cost.\n\n",
          file);
    for (size_t i = 0; i < CT_COUNT(subcommands); i++)
        fprintf(file, "  %-8s%s\n", subcommands[i].name, subcommands[i].purpose);
    fputs("\nEach has its own --help. For example:\n"
          "  comptrace run -- bsdtar --zstd -cf include.tar.zst /usr/include\n",
          file);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CT_EXIT_BAD_INPUT;
    }
    for (size_t i = 0; i < CT_COUNT(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return subcommands[i].run(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0) {
        puts("comptrace " COMPTRACE_VERSION);
        return 0;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return 0;
    }
    ct_complain("unknown subcommand %s; see `comptrace --help`", argv[1]);
    return CT_EXIT_BAD_INPUT;
}
