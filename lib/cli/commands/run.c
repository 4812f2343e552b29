/* comptrace run */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/launch/environment.h"
#include "cli/launch/foreground.h"
#include "cli/model/merge.h"
#include "cli/support/child.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"
#include "profile/profile.h"

enum { FIRST_OPTION_FLAG = 0x100, HELP_INDENT = 21 };

struct request {
    struct ct_config config;
    struct ct_symbolizer symbolizer;
    struct ct_tags tags;
    bool wants_help;
};

static void put_option_help(struct ct_terminal *page, enum ct_option option)
{
    const struct ct_option_spec *spec = &ct_options[option];
    char buffer[4 * CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_text_add(&text, option == CT_OUTPUT ? "  -o, --" : "  --");
    ct_text_add(&text, spec->name);
    ct_text_add(&text, spec->kind == CT_PATH ? " FILE" : " VALUE");
    ct_terminal_put(page, buffer, page->width);

    text = ct_text_over(buffer, sizeof buffer);
    ct_text_add(&text, spec->meaning);
    if (spec->kind != CT_PATH) {
        ct_text_add(&text, ": ");
        ct_option_describe_allowed(option, &text);
    }
    ct_text_add(&text, " (default: ");
    if (option == CT_OUTPUT || option == CT_ENABLED)
        ct_text_add(&text, option == CT_OUTPUT ? "comptrace.json" : "on");
    else if (spec->initial_text)
        ct_text_add(&text, spec->initial_text);
    else
        ct_option_format(option, spec->initial, &text);
    ct_text_add(&text, ")");
    ct_terminal_words(page, buffer);
    ct_terminal_end_line(page);
}

static void print_help(void)
{
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, stdout);
    struct ct_terminal page = { .writer = &writer,
                                .width = CT_USUAL_TERMINAL,
                                .indent = HELP_INDENT };
    ct_put(&writer, "Usage: comptrace run [OPTION]... -- COMMAND [ARGUMENT]...\n"
                    "Profiles a command and all that it starts, saves the profile, and prints a\n"
                    "summary on stderr. The command keeps its stdio, signals and exit status.\n\n");
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++)
        put_option_help(&page, option);
    ct_put(&writer, CT_TAG_FLAG_HELP CT_SYMBOL_FLAGS_HELP
           "\nExample:\n"
           "  comptrace run -- bsdtar --zstd -cf include.tar.zst /usr/include\n");
    ct_writer_finish(&writer);
}

static bool take_flag(struct request *request, int flag)
{
    if (ct_read_symbol_flag(&request->symbolizer.paths, flag) ||
        ct_read_tag_flag(&request->tags, flag))
        return true;
    if (flag == 'h')
        return request->wants_help = true;
    enum ct_option option = flag == 'o' ? CT_OUTPUT : (enum ct_option)(flag - FIRST_OPTION_FLAG);
    const char *value = option == CT_OUTPUT && strcmp(optarg, "-") == 0 ? "/dev/stdout" : optarg;
    if (*value && ct_config_set(&request->config, option, value))
        return true;
    char allowed[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(allowed, sizeof allowed);
    ct_option_describe_allowed(option, &text);
    return ct_error("--%s '%s' is not allowed; expected %s", ct_options[option].name, optarg,
                    allowed);
}

static void complain_of_variable(const char *variable, const char *value, const char *allowed)
{
    ct_error("%s=%s is not allowed; expected %s", variable, value, allowed);
}

static bool read_request(struct request *request, int argc, char **argv)
{
    struct option flags[CT_OPTION_COUNT + 5] = { [CT_OPTION_COUNT] = CT_HELP_FLAG,
                                                 CT_TAG_FLAG,
                                                 CT_SYMBOL_FLAGS };
    for (int option = 0; option < CT_OPTION_COUNT; option++)
        flags[option] = (struct option){ ct_options[option].name, required_argument, NULL,
                                         FIRST_OPTION_FLAG + option };
    struct ct_config *config = &request->config;
    ct_config_init(config);
    for (int flag; (flag = ct_next_flag(argc, argv, "+:ho:", flags, NULL));)
        if (!take_flag(request, flag))
            return false;
    if (request->wants_help)
        return true;
    /* An inherited live file, as from a run around this one, holds other programs' calls. */
    config->given[CT_LIVE] = true;
    if (!ct_config_read_environment(config, complain_of_variable))
        return false;
    if (!config->given[CT_ENABLED])
        config->values[CT_ENABLED] = true;
    if (!config->given[CT_OUTPUT])
        ct_config_set(config, CT_OUTPUT, "comptrace.json");
    return optind < argc || ct_error("no command was given; try `comptrace run -- COMMAND`");
}

/* Better to hear of it now than after the command's work. */
static bool can_save(const struct ct_config *config)
{
    char path[PATH_MAX];
    struct ct_file file;
    struct stat status;
    if (strcmp(config->output, config->live) == 0)
        return ct_error("%s cannot be both the output and the live file", config->output);
    int error = ct_file_name_for_process(path, config->output, getpid(), false);
    /* Opening a named pipe and closing it again would end its reader. */
    if (!error && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true;
    if (!error && !(error = ct_file_begin(&file, path)))
        ct_file_finish(&file, -ECANCELED);
    return !error || ct_error("cannot write %s: %s", path, strerror(-error));
}

static bool has_calls(const struct ct_profile *profile)
{
    for (unsigned cell = 0; cell < CT_CODEC_LIMIT * CT_DIRECTIONS; cell++)
        if (ct_profile_total(profile, cell / 2, cell % 2).calls)
            return true;
    return false;
}

static const char *without_working_directory(const char *path)
{
    char *directory = getcwd(NULL, 0);
    size_t length = directory ? strlen(directory) : 0;
    bool inside = length && strncmp(path, directory, length) == 0 && path[length] == '/';
    free(directory);
    return inside ? path + length + 1 : path;
}

/* Takes over the snapshot, and returns whether it was saved. */
static bool save_and_summarise(struct request *request, comptrace_snapshot *unnamed, pid_t pid)
{
    comptrace_snapshot *snapshot = ct_symbolized(unnamed, &request->symbolizer);
    char path[PATH_MAX];
    int error = ct_file_name_for_process(path, request->config.output, pid, false);
    if (!error)
        error = ct_render_to_file(snapshot, (struct ct_render_options){ .format = CT_FORMAT_JSON },
                                  path);
    ct_render_to_fd(snapshot, (struct ct_render_options){ .style = CT_BRIEF_STYLE }, STDERR_FILENO);
    fputc('\n', stderr);
    if (error)
        ct_error("cannot write %s: %s", path, strerror(-error));
    else
        ct_notice("saved %s", without_working_directory(path));
    ct_snapshot_free(snapshot);
    ct_symbolizer_free(&request->symbolizer);
    return !error;
}

static int run_main(int argc, char **argv)
{
    static struct request request;
    if (!read_request(&request, argc, argv))
        return CT_EXIT_BAD_INPUT;
    if (request.wants_help) {
        print_help();
        return 0;
    }
    ct_block_signals();
    struct ct_launch launch = { 0 };
    if (!can_save(&request.config) || !ct_launch_prepare(&launch, &request.config)) {
        ct_launch_clean_up(&launch, false);
        return CT_EXIT_BAD_INPUT;
    }

    char **command = argv + optind;
    bool holds_earlier_calls = has_calls(&launch.profile), saved = true;
    struct ct_child child;
    if (ct_run_in_foreground(command, &child)) {
        comptrace_snapshot *snapshot = ct_load_mapping(&launch.profile);
        snapshot->command = ct_snapshot_string(snapshot, ct_base_name(command[0]));
        snapshot->cpu_ns = holds_earlier_calls ? 0 : child.cpu_ns;
        ct_apply_tags(&request.tags, snapshot);
        if (!snapshot->totals.count)
            ct_explain_empty_profile(snapshot, command[0]);
        saved = save_and_summarise(&request, snapshot, child.pid);
        if (!saved)
            ct_error("the profile is kept in %s; `comptrace report` reads it", launch.live);
    }
    ct_launch_clean_up(&launch, !saved);
    int status = ct_exit_like(&child);
    return status || saved ? status : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_run_subcommand = {
    .name = "run",
    .purpose = "profile a command and all that it starts",
    .main = run_main,
};
