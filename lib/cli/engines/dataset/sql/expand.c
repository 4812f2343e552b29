/*
 * Run by the build, to put the catalog's facts into the views in place of each @NAME@. A line with
 * @KIND@ becomes a list with an item for each kind of finding, and one with @WASTE@ for each kind
 * that samples show.
 */
#include <stdlib.h>

#include "base/compiler.h"
#include "base/maths.h"
#include "catalog/advice.h"
#include "cli/engines/dataset/waste_column.h"

static void print_high_level(void)
{
    fputs("CASE codec", stdout);
    for (const struct ct_codec_info *codec = ct_codecs; codec < ct_codecs + CT_CODEC_ROWS; codec++)
        if (codec->high_level)
            printf(" WHEN '%s' THEN %d", codec->name, (int)codec->high_level);
    fputs(" END", stdout);
}

/* Those that there is a fix for, between spaces. Nothing, if there is one for all. */
static void print_only_codecs(enum ct_finding_kind kind)
{
    if (ct_advice_for(kind, NULL, COMPTRACE_COMPRESS, NULL))
        return;
    for (const struct ct_codec_info *codec = ct_codecs; codec < ct_codecs + CT_CODEC_ROWS; codec++)
        if (ct_advice_for(kind, codec, COMPTRACE_COMPRESS, NULL))
            printf(" %s ", codec->name);
}

static void print_fact(const char *name, enum ct_finding_kind kind)
{
    const struct ct_finding_info *info = &ct_finding_kinds[kind];
#define LIMIT(name)                                                                                \
    {                                                                                              \
#name, CT_##name, false                                                                    \
    }
    const struct {
        const char *name;
        double value;
        bool is_boolean;
    } facts[] = { LIMIT(SMALLEST_SAVING_NS),
                  LIMIT(SMALLEST_SHARE_OF_SITE),
                  LIMIT(SMALLEST_SHARE_OF_ALL),
                  LIMIT(WIDEST_SURE_INTERVAL),
                  LIMIT(COSTLY_LEVEL_SHARE),
                  LIMIT(COSTLY_SITE_SHARE),
                  LIMIT(TINY_CALL_BYTES),
                  LIMIT(CALLS_PER_STRETCH),
                  LIMIT(CLOCK_TOLERANCE),
                  LIMIT(95_PERCENT),
                  { "STREAMED", COMPTRACE_STREAMED, false },
                  { "SCANNED", COMPTRACE_SCANNED, false },
                  { "WORKER", COMPTRACE_WORKER, false },
                  { "LEAST_COUNT", info->least_count, false },
                  { "COUNTS_FRAMES", info->counts_frames, true },
                  { "INCLUDES_SETUP", info->includes_setup, true },
                  { "IS_UPPER_BOUND", info->is_upper_bound, true } };
    size_t found = 0;
    while (found < CT_COUNT(facts) && strcmp(name, facts[found].name) != 0)
        found++;
    if (found < CT_COUNT(facts) && facts[found].is_boolean)
        fputs(facts[found].value > 0 ? "true" : "false", stdout);
    else if (found < CT_COUNT(facts))
        printf("%.15g", facts[found].value);
    else if (strcmp(name, "KIND") == 0 || strcmp(name, "WASTE") == 0)
        fputs(ct_waste_column(kind, "").name, stdout);
    else if (strcmp(name, "HIGH_LEVEL") == 0)
        print_high_level();
    else if (strcmp(name, "ONLY_CODECS") == 0)
        print_only_codecs(kind);
    else
        exit(fprintf(stderr, "@%s@ means nothing\n", name) != 0);
}

/* `line` has no newline. Every other piece between two @ is a name. */
static void print_item(const char *line, enum ct_finding_kind kind)
{
    char *copy = strdup(line), *rest = copy;
    for (bool is_name = false; rest; is_name = !is_name) {
        const char *piece = strsep(&rest, "@");
        if (is_name)
            print_fact(piece, kind);
        else
            fputs(piece, stdout);
    }
    free(copy);
}

int main(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        size_t length = strcspn(line, "\n");
        line[length] = '\0';
        unsigned items = strstr(line, "@KIND@")    ? CT_FINDING_KINDS
                         : strstr(line, "@WASTE@") ? CT_WASTES
                                                   : 1;
        for (enum ct_finding_kind kind = 0; kind < items; kind++) {
            print_item(line, kind);
            puts(kind + 1 < items && line[length - 1] != ',' ? "," : "");
        }
    }
    return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin);
}
