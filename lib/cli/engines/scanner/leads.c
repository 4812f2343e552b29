#include "cli/engines/scanner/leads.h"

#include <stdlib.h>
#include <string.h>

#include "cli/engines/scanner/users.h"
#include "cli/formats/next_steps.h"
#include "cli/launch/scan/tasks.h"
#include "cli/support/flags.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

enum { MOST_LEADS = 4, MOST_CODECS = 4 };

/* The codecs of one place that share their next step. */
struct lead {
    const char *place, *step;
    bool is_command; /* and otherwise the step is what stands in the way */
    const char *codecs[MOST_CODECS + 1];
};

static const char *kept(struct ct_arena *arena, char *string)
{
    const char *copy = ct_copy_string(arena, string);
    free(string);
    return copy;
}

/* Attaching to a server's master takes in all its workers. */
static pid_t process_to_attach(const struct ct_program *program, pid_t scanned)
{
    char *link = ct_asprintf("/proc/%d/exe", scanned), *path = realpath(link, NULL);
    bool is_worker = path && program->path && strcmp(path, program->path) == 0 &&
                     ct_task_status(program->pid, "PPid") == scanned;
    free(link);
    free(path);
    return is_worker ? scanned : program->pid;
}

static struct lead lead_to(struct ct_arena *arena, const struct ct_codec_user *user,
                           char *const *command, pid_t pid)
{
    char *obstacle = ct_explain_reach(user);
    struct lead lead = { .place = kept(arena, ct_place_of(user)), .is_command = !obstacle };
    if (obstacle)
        lead.step = kept(arena, obstacle);
    else if (user->program->has_ended)
        lead.step = ct_command_line(
            arena, (struct ct_command){ "comptrace run -- ", command, "COMMAND", "" });
    else
        lead.step = kept(arena, ct_asprintf("%scomptrace attach %d", ct_sudo_prefix(),
                                            process_to_attach(user->program, pid)));
    return lead;
}

/* A command serves every place that it reaches. */
static bool is_same(const struct lead *lead, const struct lead *other)
{
    return strcmp(lead->step, other->step) == 0 &&
           (lead->is_command || strcmp(lead->place, other->place) == 0);
}

static void add_codec(struct lead *lead, const char *codec)
{
    for (size_t i = 0; i < MOST_CODECS; i++)
        if (!lead->codecs[i] || strcmp(lead->codecs[i], codec) == 0) {
            lead->codecs[i] = codec;
            return;
        }
}

static struct ct_next_step step_of(struct ct_arena *arena, const struct lead *lead)
{
    char *subject = ct_asprintf("%s in %s", ct_join_words(lead->codecs, " and ").text, lead->place);
    char *purpose = lead->is_command
                        ? ct_asprintf("the calls, bytes, levels and waste of %s", subject)
                        : ct_asprintf("%s: %s", subject, lead->step);
    free(subject);
    return (struct ct_next_step){ CT_ALWAYS, lead->is_command ? lead->step : NULL,
                                  kept(arena, purpose) };
}

const struct ct_next_step *ct_leads_of_scan(struct ct_arena *arena,
                                            const struct ct_collector *collector,
                                            char *const *command, pid_t pid)
{
    struct ct_list users = ct_list_codec_users(arena, collector);
    struct lead leads[MOST_LEADS];
    size_t count = 0;
    for (size_t i = 0; i < CT_MIN(users.count, (size_t)MOST_LEADS * MOST_CODECS); i++) {
        const struct ct_codec_user *user = users.items[i];
        struct lead lead = lead_to(arena, user, command, pid);
        size_t row = 0;
        while (row < count && !is_same(&leads[row], &lead))
            row++;
        if (row == count && count < MOST_LEADS)
            leads[count++] = lead;
        if (row < count && strcmp(leads[row].place, lead.place) == 0)
            add_codec(&leads[row], user->found.codec);
    }
    struct ct_next_step *steps = ct_alloc(arena, (count + 1) * sizeof *steps);
    for (size_t row = 0; row < count; row++)
        steps[row] = step_of(arena, &leads[row]);
    return steps;
}
