#include "cli/formats/comparison/site_title.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"

/* Callers that tell nothing apart are shown only while the title is shorter than this. */
enum { USUAL_WIDTH = 40, MAX_RIVALS = 32 };

static bool has_function(const struct ct_caller *caller, const char *name)
{
    for (size_t i = 0; i < caller->depth; i++)
        if (caller->frames[i].name == name)
            return true;
    return false;
}

/* Without the namespace. Only a longer name in the stack can tell that from a class. */
static const char *short_name(const struct ct_caller *caller, size_t depth)
{
    const char *name = caller->frames[depth].name, *colons = strstr(name, "::");
    size_t prefix = colons ? (size_t)(colons - name) + 2 : 0;
    for (size_t i = 0; i < caller->depth && prefix && !strstr(name + prefix, "::"); i++)
        if (strncmp(caller->frames[i].name, name, prefix) == 0 &&
            strstr(caller->frames[i].name + prefix, "::"))
            return name + prefix;
    for (const char *next; colons && (next = strstr(colons + 2, "::")); colons = next)
        name = colons + 2;
    return name;
}

/* Chooses the frame that the most rivals lack, until none is left that any lacks. */
static void choose_telling_frames(const struct ct_caller *caller, const struct ct_caller **rivals,
                                  size_t count, bool *is_chosen)
{
    for (size_t best = 0; count;) {
        size_t most = 0;
        for (size_t i = 0; i < caller->depth; i++) {
            size_t lacking = 0;
            for (size_t j = 0; j < count && !caller->frames[i].is_unnamed; j++)
                lacking += !has_function(rivals[j], caller->frames[i].name);
            if (lacking > most) {
                most = lacking;
                best = i;
            }
        }
        if (!most)
            return;
        is_chosen[best] = true;
        for (size_t j = count; j-- > 0;)
            if (!has_function(rivals[j], caller->frames[best].name))
                rivals[j] = rivals[--count];
    }
}

static void choose_inner_frames(const struct ct_caller *caller, bool *is_chosen)
{
    size_t width = 0;
    for (size_t i = 0; i < caller->depth; i++)
        width += is_chosen[i] ? strlen(short_name(caller, i)) + 3 : 0;
    for (size_t i = 0; i < caller->depth && width <= USUAL_WIDTH; i++) {
        width += is_chosen[i] ? 0 : strlen(short_name(caller, i)) + 3;
        is_chosen[i] |= width <= USUAL_WIDTH;
    }
}

/* `is_chosen` is NULL for all frames. */
static char *title_of(const struct ct_caller *caller, bool shows_program, const bool *is_chosen,
                      const char *ending)
{
    char *title = NULL;
    size_t size = 0;
    FILE *file = ct_check_alloc(open_memstream(&title, &size));
    if (shows_program || *caller->labels)
        fprintf(file, "%s%s%s", shows_program ? caller->program : "",
                caller->labels + !shows_program, caller->depth ? ": " : "");
    for (size_t i = 0; i < caller->depth; i++) {
        const struct ct_lasting_frame *frame = &caller->frames[i];
        bool is_adjacent = i > 0 && (!is_chosen || is_chosen[i - 1]);
        bool is_same_file = is_adjacent && frame->is_unnamed && frame->name == frame[-1].name;
        if ((!is_chosen || is_chosen[i]) && !is_same_file)
            fprintf(file, "%s%s", !i ? "" : is_adjacent ? " < " : " < … < ", short_name(caller, i));
    }
    fputs(ending, file);
    fclose(file);
    return ct_check_alloc(title);
}

char *ct_short_site_title(const struct ct_comparison_row *row, const struct ct_list *shown,
                          bool shows_program)
{
    const struct ct_caller *caller = row->caller, *rivals[MAX_RIVALS];
    size_t rival_count = 0, first_named = 0;
    while (first_named + 1 < caller->depth && caller->frames[first_named].is_unnamed)
        first_named++;
    for (size_t i = 0; i < shown->count && rival_count < MAX_RIVALS && caller->depth; i++) {
        const struct ct_comparison_row *other = shown->items[i];
        if (other != row && other->caller && other->direction == row->direction &&
            other->caller->labels == caller->labels &&
            has_function(other->caller, caller->frames[first_named].name))
            rivals[rival_count++] = other->caller;
    }
    bool *is_chosen = ct_check_alloc(calloc(caller->depth + 1, sizeof *is_chosen));
    is_chosen[0] = is_chosen[first_named] = true;
    choose_telling_frames(caller, rivals, rival_count, is_chosen);
    choose_inner_frames(caller, is_chosen);
    /* What follows the caller's name there is its offsets. */
    char *title = title_of(caller, shows_program || (!caller->depth && !*caller->labels), is_chosen,
                           row->site_name + strlen(caller->name));
    free(is_chosen);
    return title;
}

char *ct_long_site_title(const struct ct_caller *caller)
{
    return title_of(caller, true, NULL, "");
}
