/* What one ELF file has of the codecs, and of comptrace. */
#ifndef CT_CLI_SYMBOLS_BINARY_H
#define CT_CLI_SYMBOLS_BINARY_H

#include <stdbool.h>
#include <stdint.h>

/* The sets hold a ct_codec_bit for each codec. */
struct ct_binary {
    const char *name;
    uint64_t provides; /* it is the codec's library, or exports a copy of it */
    uint64_t built_in; /* a copy for its own use */
    uint64_t imports;
    uint64_t wraps;             /* through the archive */
    uint64_t hides_inner_calls; /* from its file layer to its streams */
    uint64_t needed_before_us;  /* the libraries that it names ahead of libcomptrace.so */
    bool calls_zstd_hooks, defines_zstd_hooks;
    bool is_our_library, has_our_archive, needs_our_library;
    bool has_interpreter, uses_glibc, is_for_this_machine;
};

/* False if it is not an ELF program or library. */
bool ct_read_binary(int fd, bool is_program, struct ct_binary *binary);

#endif
