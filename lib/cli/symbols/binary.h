/* What one ELF file has of the codecs, and of comptrace. */
#ifndef CT_CLI_SYMBOLS_BINARY_H
#define CT_CLI_SYMBOLS_BINARY_H

#include <stdbool.h>
#include <stdint.h>

/* The sets hold a ct_codec_bit for each codec. */
struct ct_binary {
    const char *name;
    /* It is the codec's library, or exports a copy of it. */
    uint64_t provides;
    /* It has a copy for its own use. */
    uint64_t built_in;
    uint64_t imports;
    /* It has the wrappers from libcomptrace.a. */
    uint64_t wraps;
    /* Its file functions call its stream functions directly, where no wrapper sees them. */
    uint64_t hides_inner_calls;
    /* It is linked with these libraries ahead of libcomptrace.so. */
    uint64_t needed_before_libcomptrace;
    bool calls_zstd_hooks, defines_zstd_hooks;
    bool is_libcomptrace, has_comptrace_archive, needs_libcomptrace;
    bool has_interpreter, uses_glibc, is_for_this_machine;
};

/* False if it is not an ELF program or library. */
bool ct_read_binary(int fd, bool is_program, struct ct_binary *binary);

#endif
