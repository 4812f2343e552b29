/*
 * Run by the build, to make NAME.sql from NAME.sql.in. A line with @WASTE@ becomes a list with an
 * item for each kind of waste, named as in its column but without the _ns.
 */
#include "cli/engines/dataset/waste_column.h"

#define PLACEHOLDER "@WASTE@"

static void print_item(const char *line, enum ct_finding_kind kind)
{
    struct ct_waste_column column = ct_waste_column(kind);
    int length = (int)(strlen(column.name) - strlen("_ns"));
    for (const char *found; (found = strstr(line, PLACEHOLDER)); line = found + strlen(PLACEHOLDER))
        printf("%.*s%.*s", (int)(found - line), line, length, column.name);
    bool needs_comma = kind + 1 < CT_WASTES && !strstr(line, ",\n");
    printf("%.*s%s\n", (int)strcspn(line, "\n"), line, needs_comma ? "," : "");
}

int main(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        if (!strstr(line, PLACEHOLDER))
            fputs(line, stdout);
        else
            for (enum ct_finding_kind kind = 0; kind < CT_WASTES; kind++)
                print_item(line, kind);
    }
    return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin);
}
