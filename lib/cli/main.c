#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/commands/option_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/support/messages.h"
#include "comptrace.h"

/* In the order of --help, from which the manual pages are made. */
#define SUBCOMMANDS(X)                                                                             \
    X(scan)                                                                                        \
    X(run)                                                                                         \
    X(attach)                                                                                      \
    X(report)                                                                                      \
    X(doctor)                                                                                      \
    X(ctl)                                                                                         \
    X(top)                                                                                         \
    X(tail)                                                                                        \
    X(save)                                                                                        \
    X(serve)                                                                                       \
    X(record)                                                                                      \
    X(replay)                                                                                      \
    X(advise)                                                                                      \
    X(diff)                                                                                        \
    X(merge)                                                                                       \
    X(export)                                                                                      \
    X(query)

#define DECLARATION(name) extern const struct ct_subcommand ct_##name##_subcommand;
#define ADDRESS(name) &ct_##name##_subcommand,

SUBCOMMANDS(DECLARATION)
static const struct ct_subcommand *const subcommands[] = { SUBCOMMANDS(ADDRESS) };

static void print_usage(FILE *file)
{
    fputs("Usage: comptrace SUBCOMMAND [ARGUMENT]...\n"
          "Shows which stacks compress how much, at what level, ratio and cost.\n\n",
          file);
    for (size_t i = 0; i < CT_COUNT(subcommands); i++)
        fprintf(file, "  %-8s%s\n", subcommands[i]->name, subcommands[i]->purpose);
    fputs("\nEach has its own --help, and `comptrace help options` lists the library's\n"
          "options. For example:\n"
          "  comptrace run -- bsdtar --zstd -cf include.tar.zst /usr/include\n",
          file);
}

static const struct ct_subcommand *find_subcommand(const char *name)
{
    for (size_t i = 0; i < CT_COUNT(subcommands); i++)
        if (strcmp(name, subcommands[i]->name) == 0)
            return subcommands[i];
    return NULL;
}

static int print_help(char *topic)
{
    static const char *const library_defaults[CT_OPTION_COUNT];
    const struct ct_subcommand *subcommand = topic ? find_subcommand(topic) : NULL;
    if (subcommand)
        return subcommand->main(2, (char *[]){ topic, "--help", NULL });
    if (topic && strcmp(topic, "options") == 0) {
        puts("The library's options. --mode is COMPTRACE_MODE in a program's environment, and\n"
             "so on. `run` and `attach` take them as flags, with some defaults of their own.\n");
        ct_print_option_help(library_defaults);
    } else {
        print_usage(stdout);
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CT_EXIT_BAD_INPUT;
    }
    const struct ct_subcommand *subcommand = find_subcommand(argv[1]);
    if (subcommand)
        return subcommand->main(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0) {
        puts("comptrace " COMPTRACE_VERSION);
        return 0;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0)
        return print_help(argv[2]);
    ct_error("unknown subcommand %s; see `comptrace --help`", argv[1]);
    return CT_EXIT_BAD_INPUT;
}
