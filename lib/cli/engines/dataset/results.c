#include "cli/engines/dataset/results.h"

#include <fnmatch.h>
#include <math.h>

#include "cli/support/buffer.h"
#include "cli/support/figures.h"
#include "cli/support/json_output.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/print.h"
#include "cli/support/strings.h"

enum kind { NOTHING = 'n', TEXT = 't', NUMBER = '0', TRUTH = 'b' };

/* Each cell is its kind, its text and a NUL. */
struct row {
    struct ct_buffer cells;
    size_t count;
};

static enum kind kind_of(const char *word)
{
    char *end;
    if (strcmp(word, "NULL") == 0)
        return NOTHING;
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return TRUTH;
    return isfinite(strtod(word, &end)) && end > word && !*end ? NUMBER : TEXT;
}

/* Returns the character after it. */
static int read_cell(FILE *answer, struct row *row)
{
    size_t start = row->cells.size;
    int c = getc(answer);
    bool is_quoted = c == '\'';
    ct_buffer_add(&row->cells, (char[]){ TEXT }, 1);
    for (c = is_quoted ? getc(answer) : c; c != EOF; c = getc(answer)) {
        if (is_quoted ? c == '\'' && (c = getc(answer)) != '\'' : c == ',' || c == '\n')
            break;
        ct_buffer_add(&row->cells, c ? (char[]){ (char)c } : "\\x00", c ? 1 : 4);
    }
    ct_buffer_add(&row->cells, "", 1);
    if (!is_quoted)
        row->cells.bytes[start] = (char)kind_of(row->cells.bytes + start + 1);
    row->count++;
    return c;
}

static bool read_row(FILE *answer, struct row *row)
{
    int first = getc(answer);
    row->cells.size = row->count = 0;
    if (first == CT_RESULT_SEPARATOR[0])
        getc(answer);
    if (first == EOF || first == CT_RESULT_SEPARATOR[0])
        return false;
    ungetc(first, answer);
    while (read_cell(answer, row) == ',')
        continue;
    return true;
}

static const char *next_cell(const char *cell)
{
    return cell + strlen(cell) + 1;
}

/* A spreadsheet would run text that starts as a formula does, so such text gets an apostrophe. */
static void print_csv(FILE *file, const struct row *row)
{
    const char *cell = row->cells.bytes;
    for (size_t i = 0; i < row->count; i++, cell = next_cell(cell)) {
        char *shown = ct_printable_copy(*cell == NOTHING ? "" : cell + 1);
        const char *start = shown + strspn(shown, " ");
        bool is_formula = *cell == TEXT && *start && strchr("=+-@", *start),
             is_quoted = *cell == TEXT && (!*shown || is_formula || strpbrk(shown, ",;\" "));
        fprintf(file, "%s%s%s", i ? "," : "", is_quoted ? "\"" : "", is_formula ? "'" : "");
        for (const char *c = shown; *c; c++)
            fprintf(file, *c == '"' ? "\"%c" : "%c", *c);
        fputs(is_quoted ? "\"" : "", file);
        free(shown);
    }
    fputc('\n', file);
}

static void print_json_text(FILE *file, const char *text)
{
    json_t *value = ct_jansson_text(text);
    json_dumpf(value, file, JSON_ENCODE_ANY);
    json_decref(value);
}

/* Numbers keep all their digits. */
static void print_json(FILE *file, const struct row *heading, const struct row *row)
{
    const char *name = heading->cells.bytes, *cell = row->cells.bytes;
    for (size_t i = 0; i < row->count; i++, name = next_cell(name), cell = next_cell(cell)) {
        fputs(i ? ", " : "{", file);
        print_json_text(file, name + 1);
        fputs(": ", file);
        if (*cell == TEXT)
            print_json_text(file, cell + 1);
        else
            fputs(*cell == NOTHING ? "null" : cell + 1, file);
    }
    fputc('}', file);
}

static void add_to_table(struct ct_text_table *table, char *alignment, const struct row *heading,
                         const struct row *row, bool in_units)
{
    const char *name = heading->cells.bytes, *cell = row->cells.bytes;
    for (size_t i = 0; i < row->count; i++, name = next_cell(name), cell = next_cell(cell)) {
        bool is_time = in_units && fnmatch("*_ns", name, 0) == 0,
             is_size = in_units && fnmatch("*_bytes", name, 0) == 0;
        double number = strtod(cell + 1, NULL);
        if (*cell == NUMBER)
            alignment[i] = 'r';
        if (row == heading)
            ct_add_cell(table, "%.*s",
                        (int)(strlen(cell + 1) - (is_time   ? strlen("_ns")
                                                  : is_size ? strlen("_bytes")
                                                            : 0)),
                        cell + 1);
        else if (*cell == NUMBER &&
                 (is_time || is_size || (in_units && strcmp(name + 1, "calls") == 0)))
            CT_TEXT_TABLE_ROW(table, is_time   ? CT_TIME(number)
                                     : is_size ? CT_BYTES(number)
                                               : CT_NUMBER(number));
        else
            CT_TEXT_TABLE_ROW(table, *cell == NOTHING ? "-" : cell + 1);
    }
}

void ct_print_result(FILE *answer, FILE *file, enum ct_result_format format, bool in_units)
{
    struct row heading = { 0 }, row = { 0 };
    bool has_heading = read_row(answer, &heading);
    char *alignment = memset(ct_check_alloc(calloc(heading.count + 1, 1)), 'l', heading.count);
    struct ct_text_table table = { .alignment = alignment };
    fputs(format == CT_AS_JSON ? "[" : "", file);
    if (has_heading && format == CT_AS_CSV)
        print_csv(file, &heading);
    else if (has_heading && format == CT_AS_TABLE)
        add_to_table(&table, alignment, &heading, &heading, in_units);
    for (size_t number = 0; has_heading && read_row(answer, &row); number++) {
        if (row.count != heading.count)
            ct_fail("the SQL gave several results; only its last statement may give one");
        fputs(format != CT_AS_JSON ? "" : number ? ",\n " : "\n ", file);
        if (format == CT_AS_CSV)
            print_csv(file, &row);
        else if (format == CT_AS_JSON)
            print_json(file, &heading, &row);
        else
            add_to_table(&table, alignment, &heading, &row, in_units);
    }
    fputs(format == CT_AS_JSON ? "]" : "", file);
    if (has_heading && format == CT_AS_TABLE)
        ct_print_table(&table, file);
    free(alignment);
    free(heading.cells.bytes);
    free(row.cells.bytes);
}
