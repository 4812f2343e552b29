#include "cli/engines/dataset/result_reader.h"

#include <math.h>

/* nan and inf count as text, since JSON has no such numbers. */
static enum ct_cell_type type_of_unquoted(const char *word)
{
    char *end;
    if (strcmp(word, "NULL") == 0)
        return CT_NULL_CELL;
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return CT_BOOLEAN_CELL;
    return isfinite(strtod(word, &end)) && end > word && !*end ? CT_NUMBER_CELL : CT_TEXT_CELL;
}

/* Returns the character after it. */
static int read_cell(struct ct_row_reader *reader, FILE *results)
{
    struct ct_buffer *texts = &reader->texts;
    size_t start = texts->size;
    int c = getc(results);
    bool is_quoted = c == '\'';
    for (c = is_quoted ? getc(results) : c; c != EOF; c = getc(results)) {
        /* A quote inside quotes is doubled. */
        if (is_quoted ? c == '\'' && (c = getc(results)) != '\'' : c == ',' || c == '\n')
            break;
        /* DuckDB writes a DECIMAL(2,2) as .50, which is no number in JSON. */
        if (!is_quoted && c == '.' &&
            (texts->size == start || (texts->size == start + 1 && texts->bytes[start] == '-')))
            ct_buffer_add(texts, "0", 1);
        ct_buffer_add(texts, c ? (char[]){ (char)c } : "\\x00", c ? 1 : 4);
    }
    ct_buffer_add(texts, "", 1);
    struct ct_cell cell = { .type =
                                is_quoted ? CT_TEXT_CELL : type_of_unquoted(texts->bytes + start) };
    ct_buffer_add(&reader->cells, &cell, sizeof cell);
    return c;
}

bool ct_read_result_row(struct ct_row_reader *reader, FILE *results)
{
    int first = getc(results);
    if (first == CT_RESULT_SEPARATOR[0])
        getc(results);
    if (first == EOF || first == CT_RESULT_SEPARATOR[0])
        return false;
    ungetc(first, results);
    reader->cells.size = reader->texts.size = 0;
    while (read_cell(reader, results) == ',')
        continue;

    /* The texts move while their buffer grows, so the cells point at them only now. */
    struct ct_cell *cells = (void *)reader->cells.bytes;
    const char *text = reader->texts.bytes;
    reader->row = (struct ct_result_row){ cells, reader->cells.size / sizeof *cells };
    for (size_t i = 0; i < reader->row.count; i++, text += strlen(text) + 1)
        cells[i].text = text;
    return true;
}

void ct_row_reader_free(struct ct_row_reader *reader)
{
    free(reader->cells.bytes);
    free(reader->texts.bytes);
}
