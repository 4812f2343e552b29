#include "cli/support/markdown.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/strings.h"

void ct_print_markdown_text(FILE *file, const char *text)
{
    char *shown = ct_printable_copy(text);
    for (const char *c = shown; *c; c++) {
        if (strchr("\\`*_[]<>|&~$@", *c))
            fputc('\\', file);
        fputc(*c, file);
    }
    free(shown);
}

void ct_print_markdown_table(struct ct_text_table *table, FILE *file)
{
    size_t columns = strlen(table->alignment);
    for (size_t i = 0; i < table->cells.count; i++) {
        fputs("| ", file);
        ct_print_markdown_text(file, table->cells.items[i]);
        fputs(i % columns == columns - 1 ? " |\n" : " ", file);
        for (size_t column = 0; i == columns - 1 && column < columns; column++)
            fprintf(file, "|---%s%s", table->alignment[column] == 'l' ? "" : ":",
                    column == i ? "|\n" : "");
    }
    ct_text_table_clear(table);
}
