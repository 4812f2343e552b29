#include "cli/formats/query_result.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/support/figures.h"
#include "cli/support/json_writer.h"
#include "cli/support/memory.h"
#include "cli/support/print.h"
#include "cli/support/strings.h"

static const struct unit {
    const char *column_pattern, *suffix; /* the suffix is left out of the heading */
    ct_unit_format *format;
} units[] = { { "*_ns", "_ns", ct_format_time },
              { "*_bytes", "_bytes", ct_format_bytes },
              { "calls", "", ct_format_count } };

static const struct unit *unit_of(const struct ct_result_printer *printer, size_t column)
{
    for (size_t i = 0; printer->in_units && i < CT_COUNT(units); i++)
        if (fnmatch(units[i].column_pattern, printer->heading.cells[column].text, 0) == 0)
            return &units[i];
    return NULL;
}

/* A spreadsheet would run text that starts as a formula does, so such text gets an apostrophe. */
static void print_csv_cell(FILE *file, const struct ct_cell *cell)
{
    char *shown = ct_printable_copy(cell->type == CT_NULL_CELL ? "" : cell->text);
    const char *start = shown + strspn(shown, " ");
    bool is_text = cell->type == CT_TEXT_CELL;
    bool is_formula = is_text && *start && strchr("=+-@", *start);
    bool is_quoted = is_text && (!*shown || is_formula || strpbrk(shown, ",;\" "));
    fputs(is_formula ? "\"'" : is_quoted ? "\"" : "", file);
    for (const char *c = shown; *c; c++) {
        if (*c == '"')
            fputc('"', file);
        fputc(*c, file);
    }
    fputs(is_quoted ? "\"" : "", file);
    free(shown);
}

static void print_csv_row(FILE *file, const struct ct_result_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        print_csv_cell(file, &row->cells[i]);
        fputc(i + 1 < row->count ? ',' : '\n', file);
    }
}

/* A line for each row. */
static void print_json_row(const struct ct_result_printer *printer, const struct ct_result_row *row)
{
    fputs(printer->rows ? ",\n " : "\n ", printer->file);
    struct ct_json_writer *json = ct_json_start(printer->file, CT_JSON_ONE_LINE);
    ct_json_begin_object(json, NULL);
    for (size_t i = 0; i < row->count; i++) {
        const char *key = printer->heading.cells[i].text;
        const struct ct_cell *cell = &row->cells[i];
        if (cell->type == CT_TEXT_CELL)
            ct_json_text(json, key, cell->text);
        else
            ct_json_literal(json, key, cell->type == CT_NULL_CELL ? "null" : cell->text);
    }
    ct_json_end_object(json);
    ct_json_finish(json);
}

static void begin_table(struct ct_result_printer *printer)
{
    size_t columns = printer->heading.count;
    printer->alignment = memset(ct_check_alloc(calloc(columns + 1, 1)), 'l', columns);
    printer->table.alignment = printer->alignment;
    for (size_t i = 0; i < columns; i++) {
        const char *name = printer->heading.cells[i].text;
        const struct unit *unit = unit_of(printer, i);
        ct_add_cell(&printer->table, "%.*s",
                    (int)(strlen(name) - (unit ? strlen(unit->suffix) : 0)), name);
    }
}

static void add_table_row(struct ct_result_printer *printer, const struct ct_result_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        const struct ct_cell *cell = &row->cells[i];
        const struct unit *unit = cell->type == CT_NUMBER_CELL ? unit_of(printer, i) : NULL;
        if (cell->type == CT_NUMBER_CELL)
            printer->alignment[i] = 'r';
        if (unit)
            ct_text_table_add(&printer->table,
                              ct_figure(unit->format, strtod(cell->text, NULL)).text);
        else
            ct_text_table_add(&printer->table, cell->type == CT_NULL_CELL ? "-" : cell->text);
    }
}

void ct_result_begin(struct ct_result_printer *printer)
{
    if (printer->format == CT_AS_JSON)
        fputc('[', printer->file);
    else if (printer->format == CT_AS_CSV)
        print_csv_row(printer->file, &printer->heading);
    else
        begin_table(printer);
}

void ct_result_add_row(struct ct_result_printer *printer, const struct ct_result_row *row)
{
    if (printer->format == CT_AS_JSON)
        print_json_row(printer, row);
    else if (printer->format == CT_AS_CSV)
        print_csv_row(printer->file, row);
    else
        add_table_row(printer, row);
    printer->rows++;
}

void ct_result_end(struct ct_result_printer *printer)
{
    if (printer->format == CT_AS_JSON)
        fputc(']', printer->file);
    else if (printer->format == CT_AS_TABLE && printer->heading.count)
        ct_print_table(&printer->table, printer->file);
    free(printer->alignment);
}
