#include "cli/model/notes.h"

#include <stdlib.h>

#include "cli/support/strings.h"

void ct_add_note(comptrace_snapshot *snapshot, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = ct_vasprintf(format, arguments);
    va_end(arguments);
    ct_snapshot_add_note(snapshot, note);
    free(note);
}

struct ct_word_list ct_codec_list(uint64_t codecs)
{
    const char *names[CT_CODEC_ROWS + 1] = { 0 };
    for (size_t row = 0, count = 0; row < CT_CODEC_ROWS; row++)
        if (codecs >> row & 1)
            names[count++] = ct_codec_names[row];
    return ct_join_words(names, " and ");
}
