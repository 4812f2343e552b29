/* Whether a Go or Rust program holds a codec of that language. It may be stripped. */
#ifndef CT_CLI_SYMBOLS_LANGUAGE_CODECS_H
#define CT_CLI_SYMBOLS_LANGUAGE_CODECS_H

#include "base/arena.h"
#include "cli/symbols/go_table.h"

/* A struct ct_codec_code for each. */
struct ct_list ct_find_language_codecs(struct ct_arena *arena, const struct ct_elf_file *file,
                                       const struct ct_go_table *go);

#endif
