#include "cli/commands/option_flags.h"

#include <stdio.h>
#include <string.h>

#include "cli/launch/environment.h"
#include "cli/support/messages.h"
#include "export/terminal.h"

enum { FIRST_OPTION_FLAG = 0x4000, HELP_INDENT = 21 };

struct option ct_option_flag(enum ct_option option)
{
    return (struct option)CT_FLAG(ct_options[option].name, FIRST_OPTION_FLAG + (int)option);
}

void ct_make_option_flags(struct option *flags)
{
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++)
        flags[option] = ct_option_flag(option);
}

void ct_read_option_flag(struct ct_config *config, int flag)
{
    enum ct_option option = flag == 'o' ? CT_OUTPUT : (enum ct_option)(flag - FIRST_OPTION_FLAG);
    const char *value = option == CT_OUTPUT && strcmp(optarg, "-") == 0 ? "/dev/stdout" : optarg;
    if (*value && ct_config_set(config, option, value))
        return;
    char allowed[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(allowed, sizeof allowed);
    ct_option_describe_allowed(option, &text);
    ct_fail("--%s '%s' is not allowed; expected %s", ct_options[option].name, optarg, allowed);
}

const char *const ct_profiling_defaults[CT_OPTION_COUNT] = { [CT_ENABLED] = "on",
                                                             [CT_OVERHEAD] = "2",
                                                             [CT_PATCH] = "on",
                                                             [CT_LANGUAGES_READ] = "python,java",
                                                             [CT_OUTPUT] = "comptrace.json" };

bool ct_complete_profiling_config(struct ct_config *config)
{
    /* An inherited live file, as from a run around this one, holds other programs' calls. */
    config->given[CT_LIVE] = true;
    bool all_allowed = true;
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++) {
        all_allowed &= ct_launch_inherit_option(config, option);
        if (ct_profiling_defaults[option] && !config->given[option]) {
            ct_config_set(config, option, ct_profiling_defaults[option]);
            /* The user did not ask for it, so a live file may differ without a warning. */
            config->given[option] = false;
        }
    }
    return all_allowed;
}

static void put_option_help(struct ct_terminal *terminal, enum ct_option option,
                            const char *own_default)
{
    const struct ct_option_spec *spec = &ct_options[option];
    char buffer[4 * CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_text_add(&text, option == CT_OUTPUT ? "  -o, --" : "  --");
    ct_text_add(&text, spec->name);
    ct_text_add(&text, spec->kind == CT_PATH ? " FILE" : " VALUE");
    ct_terminal_put(terminal, buffer, terminal->width);

    text = ct_text_over(buffer, sizeof buffer);
    ct_text_add(&text, spec->meaning);
    if (spec->kind != CT_PATH) {
        ct_text_add(&text, ": ");
        ct_option_describe_allowed(option, &text);
    }
    ct_text_add(&text, " (default: ");
    if (own_default)
        ct_text_add(&text, own_default);
    else if (spec->initial_text)
        ct_text_add(&text, spec->initial_text);
    else
        ct_option_format(option, spec->initial, &text);
    ct_text_add(&text, ")");
    ct_terminal_words(terminal, buffer);
    ct_terminal_end_line(terminal);
}

void ct_print_option_help(const char *const *defaults)
{
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, stdout);
    struct ct_terminal terminal = { .writer = &writer,
                                    .width = CT_USUAL_TERMINAL,
                                    .indent = HELP_INDENT };
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++)
        put_option_help(&terminal, option, defaults[option]);
    ct_writer_finish(&writer);
}
