#include "cli/formats/pages/paragraphs.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"

enum { UNWRAPPED = 1 << 20 };

void ct_json_paragraphs(struct ct_json_writer *json, const char *key, struct ct_text_report *report,
                        void (*write)(struct ct_text_report *))
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = ct_check_alloc(open_memstream(&text, &size));
    struct ct_writer writer;
    struct ct_terminal own = report->terminal;
    ct_writer_start(&writer, ct_stdio_write, file);
    report->terminal = (struct ct_terminal){ .writer = &writer, .width = UNWRAPPED };
    write(report);
    report->terminal = own;
    if (ct_writer_finish(&writer) || fclose(file))
        ct_out_of_memory();
    ct_json_begin_array(json, key);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            ct_json_text(json, NULL, line);
    ct_json_end_array(json);
    free(text);
}
