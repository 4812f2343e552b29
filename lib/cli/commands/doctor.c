/* comptrace doctor */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands/subcommand.h"
#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/support/flags.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/print.h"

static const char help[] =
    "Usage: comptrace doctor PROGRAM|PID\n"
    "Says which codecs a program links or has built in, which of them comptrace can\n"
    "see and by which way, and what to do about the rest. The program is not run.\n"
    "The exit status is 1 if no codec can be seen.\n\n"
    "Examples:\n"
    "  comptrace doctor bsdtar\n"
    "  comptrace doctor $(pidof -s nginx)\n";

static void print_subject(const struct ct_subject *subject)
{
    const char *barrier = ct_preload_barrier(subject);
    if (subject->script)
        ct_print_paragraph(stdout, 0,
                           "%s is a script, so this is about its interpreter. Ask about the "
                           "programs that it starts too.",
                           subject->script);
    if (subject->pid)
        ct_print_paragraph(stdout, 0, "Process %d runs %s.", subject->pid, subject->path);
    ct_print_paragraph(stdout, 0, "%s is %s%s.", subject->pid ? "It" : subject->path,
                       barrier ? barrier : "dynamically linked",
                       ct_has_comptrace(subject) ? ", and has comptrace in it" : "");
}

static void add_users(struct ct_text_table *table, const struct ct_subject *subject,
                      const struct ct_sighting *sighting)
{
    uint64_t codec = ct_codec_bit(
        (unsigned)ct_word_index(ct_codec_names, sighting->codec, strlen(sighting->codec)));
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < subject->binaries.count && !sighting->is_built_in; i++) {
        const struct ct_binary *binary = subject->binaries.items[i];
        if (binary->imports & ~binary->provides & codec && count++ == 0)
            first = binary->name;
    }
    if (count > 1)
        ct_add_cell(table, "%s and %zu more", first, count - 1);
    else
        ct_add_cell(table, "%s", first ? first : "");
}

static bool print_sightings(const struct ct_subject *subject, const struct ct_list *sightings)
{
    struct ct_text_table table = { .alignment = "llll" };
    bool sees_any = false;
    CT_TEXT_TABLE_ROW(&table, "codec", "where", "seen by", "called from");
    for (size_t i = 0; i < sightings->count; i++) {
        const struct ct_sighting *sighting = sightings->items[i];
        ct_add_cell(&table, "%s", sighting->codec);
        ct_add_cell(&table, "%s%s", sighting->is_built_in ? "built into " : "",
                    sighting->holder->name);
        ct_add_cell(&table, "%s", sighting->way ? sighting->way : "not seen");
        add_users(&table, subject, sighting);
        sees_any |= sighting->way != NULL;
    }
    ct_print_table(&table, stdout);
    return sees_any;
}

static void print_advice(struct ct_subject *subject, const struct ct_list *sightings, bool sees_any)
{
    struct ct_table given = { 0 };
    for (size_t i = 0; i < sightings->count; i++) {
        const char *advice = ((const struct ct_sighting *)sightings->items[i])->advice;
        size_t known = given.count;
        if (advice && ct_intern(&subject->arena, &given, advice, strlen(advice)) &&
            given.count > known)
            ct_print_paragraph(stdout, 0, "%s", advice);
    }
    for (size_t i = 0; i < subject->unread.count; i++)
        ct_print_paragraph(stdout, 0, "%s could not be found or read, and is left out.",
                           (const char *)subject->unread.items[i]);
    if (subject->pid && sees_any && !ct_has_comptrace(subject))
        ct_print_paragraph(stdout, 0,
                           "comptrace is not in this process, so nothing is counted now. Restart "
                           "it with LD_PRELOAD and COMPTRACE_LIVE set, or under `comptrace run`.");
    if (!subject->pid && !ct_preload_barrier(subject))
        ct_print_paragraph(stdout, 0,
                           "A plugin may bring more codecs. `comptrace doctor PID` lists those "
                           "that a running process has loaded.");
}

static int doctor_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG, { 0 } };
    ct_next_flag(argc, argv, ":h", flags, help);
    ct_expect_operands(argc, argv, 1, 1, "PROGRAM|PID");
    const char *name = argv[optind];
    char *end;
    long pid = strtol(name, &end, 10);
    struct ct_subject subject = { 0 };
    const char *cause = !*end && pid > 0 && pid <= INT_MAX
                            ? ct_examine_process(&subject, (pid_t)pid)
                            : ct_examine_program(&subject, name);
    if (cause)
        ct_fail("%s: %s", subject.script ? subject.path : name, cause);

    struct ct_list sightings = ct_diagnose(&subject);
    print_subject(&subject);
    putchar('\n');
    bool sees_any = sightings.count && print_sightings(&subject, &sightings);
    if (!sightings.count)
        puts("No codec that comptrace knows is linked or built in.");
    putchar('\n');
    print_advice(&subject, &sightings, sees_any);
    ct_arena_free(&subject.arena);
    return sees_any ? 0 : CT_EXIT_FAILED_CHECK;
}

const struct ct_subcommand ct_doctor_subcommand = {
    .name = "doctor",
    .purpose = "say which of a program's codecs can be seen, and how",
    .main = doctor_main,
};
