#include "cli/engines/diagnosis/diagnosis_text.h"

#include <string.h>

#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/support/memory.h"
#include "cli/support/print.h"

static void print_target(const struct ct_target *target)
{
    const char *obstacle = ct_preload_obstacle(target);
    if (target->script)
        ct_print_paragraph(stdout, 0,
                           "%s is a script, so this is about its interpreter. Ask about the "
                           "programs that it starts too.",
                           target->script);
    if (target->pid)
        ct_print_paragraph(stdout, 0, "Process %d runs %s.", target->pid, target->path);
    ct_print_paragraph(stdout, 0, "%s is %s%s.", target->pid ? "It" : target->path,
                       obstacle ? obstacle : "dynamically linked",
                       ct_has_comptrace(target) ? ", and has comptrace in it" : "");
}

static void add_importers(struct ct_text_table *table, const struct ct_target *target,
                          const struct ct_codec_copy *copy)
{
    uint64_t codec = ct_codec_bit(copy->codec->number);
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < target->binaries.count && !copy->is_built_in; i++) {
        const struct ct_binary *binary = target->binaries.items[i];
        if (binary->imports & ~binary->provides & codec && count++ == 0)
            first = binary->name;
    }
    if (count > 1)
        ct_add_cell(table, "%s and %zu more", first, count - 1);
    else
        ct_add_cell(table, "%s", first ? first : "");
}

static void add_version(struct ct_text_table *table, unsigned version)
{
    if (version)
        ct_add_cell(table, "%u.%u.%u", version / 10000, version / 100 % 100, version % 100);
    else
        ct_add_cell(table, "?");
}

static bool print_copies(const struct ct_target *target, const struct ct_list *copies)
{
    struct ct_text_table table = { .alignment = "lllll" };
    bool any_is_seen = false;
    CT_TEXT_TABLE_ROW(&table, "codec", "version", "where", "seen by", "called from");
    for (size_t i = 0; i < copies->count; i++) {
        const struct ct_codec_copy *copy = copies->items[i];
        ct_add_cell(&table, "%s", copy->codec->name);
        add_version(&table, copy->named ? copy->named->version : 0);
        const char *prefix = copy->named ? copy->named->prefix : "";
        ct_add_cell(&table, "%s%s%s%s%s", copy->is_built_in ? "built into " : "",
                    copy->binary->name, *prefix ? ", as " : "", prefix, *prefix ? "*" : "");
        ct_add_cell(&table, "%s", copy->seen_by ? copy->seen_by : "not seen");
        add_importers(&table, target, copy);
        any_is_seen |= copy->seen_by != NULL;
    }
    ct_print_table(&table, stdout);
    return any_is_seen;
}

static void print_advice(struct ct_target *target, const struct ct_list *copies, bool any_is_seen)
{
    struct ct_table given = { 0 };
    for (size_t i = 0; i < copies->count; i++) {
        const char *advice = ((const struct ct_codec_copy *)copies->items[i])->advice;
        if (!advice || ct_table_find(&given, advice, strlen(advice)))
            continue;
        ct_intern(&target->arena, &given, advice, strlen(advice));
        ct_print_paragraph(stdout, 0, "%s", advice);
    }
    if (ct_preload_obstacle(target) && !copies->count)
        ct_print_paragraph(stdout, 0, "%s", ct_advice_on_obstacle(target));
    for (size_t i = 0; i < target->unreadable.count; i++)
        ct_print_paragraph(stdout, 0, "%s could not be found or read, and is left out.",
                           (const char *)target->unreadable.items[i]);
    if (target->pid && any_is_seen && !ct_has_comptrace(target))
        ct_print_paragraph(stdout, 0,
                           "comptrace is not in this process, so nothing is counted now. Restart "
                           "it with LD_PRELOAD and COMPTRACE_LIVE set, or under `comptrace run`.");
    if (!target->pid && !ct_preload_obstacle(target))
        ct_print_paragraph(stdout, 0,
                           "A plugin may bring more codecs. `comptrace doctor PID` lists those "
                           "that a running process has loaded.");
}

bool ct_print_diagnosis(struct ct_target *target)
{
    struct ct_list copies = ct_find_codec_copies(target);
    print_target(target);
    putchar('\n');
    bool any_is_seen = copies.count && print_copies(target, &copies);
    if (!copies.count)
        puts("No codec that comptrace knows is linked or built in.");
    putchar('\n');
    print_advice(target, &copies, any_is_seen);
    return any_is_seen;
}
