/* A table of text for a terminal. */
#ifndef CT_EXPORT_TABLE_H
#define CT_EXPORT_TABLE_H

#include "base/arena.h"
#include "export/writer.h"

/* What gives way when a table is wider than its `width`. */
enum ct_overflow { CT_CUT_WIDEST_COLUMN, CT_WRAP_ROWS };

/* The first row is the heading. It starts zeroed, but for the first four. */
struct ct_text_table {
    const char *alignment; /* 'l' or 'r' for each column */
    size_t width;          /* or 0 for no limit */
    size_t indent;
    enum ct_overflow overflow;
    struct ct_arena arena;
    struct ct_list cells;
};

/* Copies a cell. Rows fill from the left. */
void ct_text_table_add(struct ct_text_table *table, const char *cell);
#define CT_TEXT_TABLE_ROW(table, ...)                                                              \
    ct_text_table_add_each(table, (const char *const[]){ __VA_ARGS__, NULL })
void ct_text_table_add_each(struct ct_text_table *table, const char *const *cells);

/* Writes the cells, made printable, and clears the table. Out of memory is the writer's error. */
void ct_text_table_write(struct ct_text_table *table, struct ct_writer *writer);
void ct_text_table_clear(struct ct_text_table *table);

#endif
