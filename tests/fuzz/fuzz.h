/* What the libFuzzer targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdlib.h>
#include <string.h>

#include "cli/formats/folded.h"
#include "cli/formats/saved_profile.h"
#include "export/json.h"
#include "export/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Every format must be plain text, and the JSON must read back with the same totals. */
static inline void check_outputs(const comptrace_snapshot *snapshot)
{
    char *output, cause[CT_CAUSE_SIZE];
    size_t size;
    struct ct_writer writer;
    FILE *file = open_memstream(&output, &size);
    ct_writer_start(&writer, ct_stdio_write, file);
    ct_write_json(&writer, snapshot);
    REQUIRE(ct_writer_finish(&writer) == 0 && fflush(file) == 0);
    comptrace_snapshot *again = ct_read_json(output, size, cause);
    if (!again)
        fprintf(stderr, "our own JSON was refused: %s\n", cause);
    REQUIRE(again && again->totals.count == snapshot->totals.count);
    ct_snapshot_free(again);

    ct_write_text(&writer, snapshot, CT_USUAL_STYLE);
    ct_write_folded(&writer, snapshot, CT_SUM_CALLS, true);
    REQUIRE(ct_writer_finish(&writer) == 0 && fclose(file) == 0 && strlen(output) == size);
    for (const char *rest = output; *rest;) {
        uint32_t character = ct_utf8_next(&rest);
        REQUIRE(character == '\n' || ct_character_is_plain(character));
    }
    free(output);
}

#endif
