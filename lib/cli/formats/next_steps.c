#include "cli/formats/next_steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "export/terminal.h"
#include "snapshot/snapshot.h"

struct list {
    struct ct_arena *arena;
    struct ct_next_step *steps;
    size_t count;
};

static void add_shell_word(struct ct_text *text, const char *word)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    const char *quote = *word && !word[strspn(word, harmless)] ? "" : "'";
    ct_text_add(text, quote);
    for (; *word; word++)
        ct_text_add_bytes(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    ct_text_add(text, quote);
}

static bool is_plain(const char *string)
{
    while (*string)
        if (!ct_character_is_plain(ct_utf8_next(&string)))
            return false;
    return true;
}

const char *ct_command_line(struct ct_arena *arena, struct ct_command command)
{
    char buffer[4 * CT_SUMMARY_WIDTH];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_text_add(&text, command.before);
    for (char *const *word = command.words; word && *word; word++) {
        ct_text_add(&text, word == command.words ? "" : " ");
        add_shell_word(&text, *word);
    }
    ct_text_add(&text, command.after);
    if (!command.words || text.overflowed || !is_plain(buffer) ||
        ct_terminal_measure(buffer) > CT_SUMMARY_WIDTH - CT_STEP_INDENT)
        snprintf(buffer, sizeof buffer, "%s%s%s", command.before, command.stand_in, command.after);
    return ct_copy_string(arena, buffer);
}

const char *ct_sudo_prefix(void)
{
    const char *line = getenv("SUDO_COMMAND"), *name = "/comptrace ";
    const char *found = line ? strstr(line, name) : NULL;
    return found && found + strlen(name) - 1 == strchr(line, ' ') ? "sudo " : "";
}

static void add(struct list *list, enum ct_step_condition condition, struct ct_command command,
                const char *purpose)
{
    if (list->count < CT_MOST_STEPS)
        list->steps[list->count++] =
            (struct ct_next_step){ condition, ct_command_line(list->arena, command), purpose };
}

static void add_scan(struct list *list, struct ct_origin origin)
{
    char *scan = origin.attached ? ct_asprintf("%scomptrace scan --duration 10 --pid %d",
                                               ct_sudo_prefix(), origin.attached)
                                 : ct_asprintf("%scomptrace scan -- ", ct_sudo_prefix());
    add(list, CT_ALWAYS,
        (struct ct_command){ scan, origin.command, origin.attached ? "" : "COMMAND", "" },
        "looks for any codec, from outside");
    free(scan);
}

/* Two profiles compare well only if they were taken alike. */
static void add_flags(struct ct_text *text, const comptrace_snapshot *snapshot,
                      struct ct_origin origin)
{
    if (origin.attached) {
        ct_text_add(text, "--duration ");
        ct_text_add_number(
            text, CT_MAX((snapshot->duration_ns + CT_NS_PER_SECOND / 2) / CT_NS_PER_SECOND, 1u));
        ct_text_add(text, " ");
    }
    for (enum ct_option option = 0; origin.config && option < CT_OPTION_COUNT; option++) {
        if (!origin.config->given[option] || ct_options[option].kind == CT_PATH)
            continue;
        ct_text_add(text, "--");
        ct_text_add(text, ct_options[option].name);
        ct_text_add(text, " ");
        ct_option_format(option, origin.config->values[option], text);
        ct_text_add(text, " ");
    }
}

static void add_check_of_fix(struct list *list, const comptrace_snapshot *snapshot,
                             char *const *paths, struct ct_origin origin)
{
    bool is_after = strcmp(ct_base_name(paths[0]), "after.json") == 0;
    const char *name = is_after ? "again.json" : "after.json";
    char buffer[CT_SUMMARY_WIDTH / 2];
    struct ct_text flags = ct_text_over(buffer, sizeof buffer);
    add_flags(&flags, snapshot, origin);
    char *repeat = ct_asprintf(
        "%scomptrace %s %s-o %s %s", ct_sudo_prefix(), origin.attached ? "attach" : "run",
        flags.overflowed ? "OPTIONS " : buffer, name, origin.attached ? "" : "-- ");
    char *after = ct_asprintf(" %s", name);
    add(list, CT_IF_WORTH_FIXING,
        (struct ct_command){ repeat, origin.command, origin.attached ? "PID" : "COMMAND", "" },
        "after a fix");
    add(list, CT_IF_WORTH_FIXING, (struct ct_command){ "comptrace diff ", paths, "PROFILE", after },
        "whether it worked");
    free(repeat);
    free(after);
}

const struct ct_next_step *ct_next_steps(struct ct_arena *arena, const comptrace_snapshot *snapshot,
                                         char *const *paths, struct ct_origin origin)
{
    struct list list = { arena, ct_alloc(arena, (CT_MOST_STEPS + 1) * sizeof *list.steps), 0 };
    for (; origin.leads && origin.leads[list.count].purpose; list.count++)
        list.steps[list.count] = origin.leads[list.count];
    bool is_empty = !snapshot->totals.count && !snapshot->sites.count;
    if (is_empty && !ct_setting_value(&snapshot->options, CT_SCAN_OPTION))
        add_scan(&list, origin);
    if (is_empty || !paths[0])
        return list.steps;
    add(&list, CT_ALWAYS, (struct ct_command){ "comptrace report ", paths, "PROFILE", "" },
        "the sites with their stacks; --format html for a page");
    if (origin.config)
        add_check_of_fix(&list, snapshot, paths, origin);
    if (origin.command)
        add(&list, CT_IF_LEVEL_IS_COSTLY,
            (struct ct_command){ "comptrace record -- ", origin.command, "COMMAND",
                                 " && comptrace advise comptrace.rec" },
            "tries other levels");
    return list.steps;
}
