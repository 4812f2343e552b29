#include "export/table.h"

#include <errno.h>
#include <string.h>

#include "base/compiler.h"
#include "export/terminal.h"

enum { GAP = 2, NARROWEST_CUT_COLUMN = 12, WRAP_INDENT = 4 };

void ct_text_table_add(struct ct_text_table *table, const char *cell)
{
    size_t size = strlen(cell) + 1;
    char *copy = ct_arena_take(&table->arena, size);
    if (copy)
        ct_list_push(&table->arena, &table->cells, memcpy(copy, cell, size));
}

void ct_text_table_add_each(struct ct_text_table *table, const char *const *cells)
{
    for (; *cells; cells++)
        ct_text_table_add(table, *cells);
}

/* Only a column of words is cut, never one of figures. */
static void cut_widest_column(const struct ct_text_table *table, size_t *widths, size_t columns)
{
    size_t all = table->indent + GAP * (columns - 1), *widest = NULL;
    for (size_t column = 0; column < columns; column++) {
        all += widths[column];
        if (table->alignment[column] == 'l' && (!widest || widths[column] > *widest))
            widest = &widths[column];
    }
    if (all > table->width && widest && *widest > NARROWEST_CUT_COLUMN)
        *widest -= CT_MIN(all - table->width, *widest - NARROWEST_CUT_COLUMN);
}

static void write_cells(const struct ct_text_table *table, struct ct_writer *writer,
                        const size_t *widths, size_t columns)
{
    struct ct_terminal terminal = { .writer = writer };
    for (size_t i = 0, start = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        size_t column = i % columns;
        start = column ? start + widths[column - 1] + GAP : table->indent;
        if (table->overflow == CT_WRAP_ROWS && start + widths[column] > table->width) {
            ct_terminal_end_line(&terminal);
            start = table->indent + WRAP_INDENT;
        }
        if (*cell)
            ct_terminal_tab(&terminal, table->alignment[column] == 'l'
                                           ? start
                                           : start + widths[column] - ct_terminal_measure(cell));
        ct_terminal_put(&terminal, cell, widths[column]);
        if (column == columns - 1)
            ct_terminal_end_line(&terminal);
    }
}

void ct_text_table_write(struct ct_text_table *table, struct ct_writer *writer)
{
    size_t columns = strlen(table->alignment);
    size_t *widths = ct_arena_take(&table->arena, columns * sizeof *widths);
    if (widths && !table->arena.exhausted) {
        for (size_t i = 0; i < table->cells.count; i++) {
            size_t width = ct_terminal_measure(table->cells.items[i]);
            widths[i % columns] = CT_MAX(widths[i % columns], width);
        }
        if (table->width && table->overflow == CT_CUT_WIDEST_COLUMN)
            cut_widest_column(table, widths, columns);
        write_cells(table, writer, widths, columns);
    } else {
        writer->error = -ENOMEM;
    }
    ct_text_table_clear(table);
}

void ct_text_table_clear(struct ct_text_table *table)
{
    ct_arena_free(&table->arena);
    table->cells = (struct ct_list){ 0 };
}
