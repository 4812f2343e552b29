#include "cli/formats/folded.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "export/text.h"

enum { NAME_LIMIT = 4096 };

struct line {
    const char *stack;
    double value;
};

/* A semicolon would split the name into two frames. */
static void put_name(FILE *line, const char *before, const char *name)
{
    char shown[NAME_LIMIT];
    struct ct_text text = ct_text_over(shown, sizeof shown);
    ct_text_add_printable(&text, name);
    for (char *c = shown; (c = strchr(c, ';'));)
        *c = ':';
    fprintf(line, "%s%s", before, shown);
}

static char *fold(const struct comptrace_site *site, size_t *length)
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
    for (size_t depth = site->depth; depth-- > 0;) {
        const struct ct_frame *frame = ct_frame_of(site->stack[depth]);
        char address[NAME_LIMIT];
        struct ct_text text = ct_text_over(address, sizeof address);
        ct_frame_address(&text, &frame->public);
        put_name(line, ";", frame->function ? frame->function : address);
    }
    put_name(line, ";", site->algorithm);
    put_name(line, "_", ct_direction_names[site->direction]);
    return ct_check_alloc(fclose(line) == 0 ? folded : NULL);
}

static bool line_is_before(const void *line, const void *other)
{
    return strcmp(((const struct line *)line)->stack, ((const struct line *)other)->stack) < 0;
}

void ct_write_folded(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                     enum ct_sum value)
{
    struct ct_arena arena = { 0 };
    struct ct_table by_stack = { 0 };
    struct ct_list lines = { 0 };
    size_t untimed = 0;
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        const struct ct_site *site = snapshot->sites.items[i];
        size_t length;
        char *folded = fold(&site->public, &length);
        struct ct_entry *entry = ct_check_alloc(ct_table_intern(&arena, &by_stack, folded, length));
        free(folded);
        if (!entry->value) {
            entry->value = ct_check_alloc(ct_arena_take(&arena, sizeof(struct line)));
            ((struct line *)entry->value)->stack = entry->key;
            ct_list_push(&arena, &lines, entry->value);
        }
        ((struct line *)entry->value)->value += site->figures.sums[value];
        untimed += (site->public.flags & COMPTRACE_TIME_UNKNOWN) != 0;
    }
    ct_list_sort(&arena, &lines, line_is_before);
    if (arena.exhausted)
        ct_out_of_memory();
    for (size_t i = 0; i < lines.count; i++) {
        const struct line *line = lines.items[i];
        if (line->value < 0.5)
            continue;
        ct_put(writer, line->stack);
        ct_put(writer, " ");
        ct_put_decimal(writer, line->value, 0);
        ct_put(writer, "\n");
    }
    if (untimed && value == CT_SUM_TIME)
        ct_error("%zu sites have no time and are left out; --value uncompressed shows them",
                 untimed);
    ct_arena_free(&arena);
}
