#include "cli/formats/folded.h"

#include <stdlib.h>
#include <string.h>

#include "catalog/codecs.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "export/frame_text.h"
#include "snapshot/title.h"

enum { NAME_LIMIT = 4096 };

struct line {
    struct ct_site sum;
    const char *stack;
};

/* A semicolon would split the name into two frames. */
static void put_name(FILE *line, const char *separator, const char *name)
{
    char printable[NAME_LIMIT];
    struct ct_text text = ct_text_over(printable, sizeof printable);
    ct_text_add_printable(&text, name);
    for (char *c = printable; (c = strchr(c, ';'));)
        *c = ':';
    fprintf(line, "%s%s", separator, printable);
}

static bool is_of_runtime(const struct comptrace_site *site, size_t title, size_t depth)
{
    return depth != title && ct_frame_role(site->stack[depth]) == CT_ROLE_RUNTIME;
}

static void put_frames(FILE *line, const struct ct_places *places,
                       const struct comptrace_site *site, bool folds_runtime)
{
    size_t title = ct_site_title(site).depth;
    for (size_t end = site->depth, first; end > 0; end = first) {
        for (first = end; folds_runtime && first > 0 && is_of_runtime(site, title, first - 1);)
            first--;
        first = CT_MIN(first, end - 1);
        char label[NAME_LIMIT];
        struct ct_text text = ct_text_over(label, sizeof label);
        ct_frame_label(&text, places, site->stack[first]);
        put_name(line, ";", end - first > 1 ? "[runtime]" : label);
    }
}

static char *fold_stack(const struct ct_places *places, const struct comptrace_site *site,
                        bool folds_runtime, size_t *length)
{
    char *folded;
    FILE *line = ct_check_alloc(open_memstream(&folded, length));
    put_name(line, "", *site->program ? site->program : "[unknown]");
    for (size_t i = 0; i < site->label_count; i++) {
        put_name(line, ";", site->labels[i].key);
        put_name(line, "=", site->labels[i].value);
    }
    if (site->flags & (COMPTRACE_OVERFLOW | COMPTRACE_STACK_CUT))
        put_name(line, ";", site->flags & COMPTRACE_OVERFLOW ? "[table full]" : "[cut]");
    put_frames(line, places, site, folds_runtime);
    put_name(line, ";", site->algorithm);
    put_name(line, "_", ct_direction_names[site->direction]);
    return ct_check_alloc(fclose(line) == 0 ? folded : NULL);
}

static bool line_is_before(const void *line, const void *other)
{
    return strcmp(((const struct line *)line)->stack, ((const struct line *)other)->stack) < 0;
}

void ct_write_folded(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                     enum ct_sum value, bool folds_runtime)
{
    struct ct_arena arena = { 0 };
    struct ct_groups lines = { .arena = &arena, .group_size = sizeof(struct line) };
    struct ct_places places = ct_find_places(&arena, snapshot);
    size_t untimed = 0, elapsed = 0, scanned = 0;
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        const struct ct_site *site = snapshot->sites.items[i];
        size_t length;
        char *stack = fold_stack(&places, &site->public, folds_runtime, &length);
        struct line *line = ct_check_alloc(ct_groups_add(&lines, stack, length, site, CT_ADD_SUMS));
        line->stack = ct_group_key(&lines, line);
        free(stack);
        untimed += (site->public.flags & COMPTRACE_TIME_UNKNOWN) != 0;
        elapsed += site->partly_elapsed;
        scanned += site->partly_scanned;
    }
    ct_list_sort(&arena, &lines.list, line_is_before);
    if (arena.exhausted)
        ct_out_of_memory();
    for (size_t i = 0; i < lines.list.count; i++) {
        const struct line *line = lines.list.items[i];
        if (line->sum.figures.sums[value] < 0.5)
            continue;
        ct_put(writer, line->stack);
        ct_put(writer, " ");
        ct_put_decimal(writer, line->sum.figures.sums[value], 0);
        ct_put(writer, "\n");
    }
    if (untimed && value >= CT_SUM_TIME)
        ct_notice("%zu sites have no time and are left out; --value uncompressed shows them",
                  untimed);
    if (scanned && value != CT_SUM_CPU)
        ct_notice("%zu sites are from a scan and are left out; --value cpu shows them", scanned);
    if (elapsed && value == CT_SUM_CPU)
        ct_notice("%zu sites have no CPU time, and show their elapsed time", elapsed);
    ct_arena_free(&arena);
}
