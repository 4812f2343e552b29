/* comptrace attach */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands/option_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/engines/attacher/attacher.h"
#include "cli/launch/environment.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

static void print_help(void)
{
    fputs("Usage: comptrace attach [OPTION]... PID...\n"
          "Profiles running processes and their workers until Ctrl-C, saves the profile,\n"
          "and prints a summary on stderr. The library stays in them, switched off.\n\n"
          "  --duration SECONDS end after this long\n"
          "  --children WHICH   the descendants to attach to as well: workers, which run\n"
          "                     the same program, all or none (default: workers)\n"
          "  --trust-seccomp    do not read seccomp filters; they allow the library's calls\n",
          stdout);
    ct_print_option_help(ct_profiling_defaults);
    fputs(CT_TAG_FLAG_HELP CT_SYMBOL_FLAGS_HELP
          "\n"
          "Example:\n"
          "  comptrace attach --duration 10 $(cat /run/nginx.pid)\n",
          stdout);
}

static pid_t parse_pid(const char *text)
{
    char *end;
    long pid = strtol(text, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        ct_fail("'%s' is not a process id", text);
    return (pid_t)pid;
}

static int attach_main(int argc, char **argv)
{
    static const char *const children[] = { "workers", "all", "none", NULL };
    struct option flags[] = { [CT_OPTION_COUNT] = CT_HELP_FLAG,
                              CT_FLAG("duration", 'd'),
                              CT_FLAG("children", 'c'),
                              CT_SWITCH_FLAG("trust-seccomp", 's'),
                              CT_TAG_FLAG,
                              CT_SYMBOL_FLAGS,
                              { 0 } };
    ct_make_option_flags(flags);
    struct ct_attach_job job = { 0 };
    ct_config_init(&job.config);
    bool wants_help = false;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, NULL));) {
        if (flag == 'h')
            wants_help = true;
        else if (flag == 'd')
            job.duration_ns = ct_flag_seconds("--duration");
        else if (flag == 'c')
            job.children = (enum ct_attached_children)ct_flag_word("--children", children);
        else if (flag == 's')
            job.trusts_seccomp = true;
        else if (!ct_read_symbol_flag(&job.paths, flag) && !ct_read_tag_flag(&job.tags, flag))
            ct_read_option_flag(&job.config, flag);
    }
    if (wants_help) {
        print_help();
        return 0;
    }
    if (!ct_complete_profiling_config(&job.config))
        return CT_EXIT_BAD_INPUT;
    if (!job.config.values[CT_PATCH])
        ct_fail("a running process can be profiled only by patching it, so `patch` must be on");
    ct_expect_operands(argc, argv, 1, INT_MAX, "PID...");
    ct_launch_add_debug_folders(&job.paths);
    job.pids = ct_check_alloc(calloc((size_t)argc, sizeof *job.pids));
    while (optind < argc)
        job.pids[job.pid_count++] = parse_pid(argv[optind++]);
    bool is_saved = ct_profile_processes(&job);
    free(job.pids);
    return is_saved ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_attach_subcommand = {
    .name = "attach",
    .purpose = "profile a process that is already running",
    .main = attach_main,
};
