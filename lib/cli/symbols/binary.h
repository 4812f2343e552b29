/* What one ELF file has of the codecs, and of comptrace. */
#ifndef CT_CLI_SYMBOLS_BINARY_H
#define CT_CLI_SYMBOLS_BINARY_H

#include "loader/patching/copies.h"

/* A copy whose functions have names, as the library would find it. */
struct ct_named_copy {
    enum ct_codec codec;
    const char *prefix;
    unsigned version; /* as in struct ct_codec_slot, or 0 */
    enum ct_refusal refusal;
    bool may_be_inlined, is_exported;
};

/* The sets hold a ct_codec_bit for each codec. */
struct ct_binary {
    const char *name;
    const char *path;            /* as its process sees it */
    struct ct_list named_copies; /* struct ct_named_copy */
    bool has_symbol_table;
    /* It is the codec's library, or exports a copy of it. */
    uint64_t provides;
    /* It holds constants of the codec, as even a stripped copy does. */
    uint64_t has_constants;
    uint64_t imports;
    /* It has the wrappers from libcomptrace.a. */
    uint64_t wraps;
    /* Its file functions call its stream functions directly, where no wrapper sees them. */
    uint64_t hides_inner_calls;
    /* It is linked with these libraries ahead of libcomptrace.so. */
    uint64_t needed_before_libcomptrace;
    bool calls_zstd_hooks, defines_zstd_hooks;
    bool is_libcomptrace, is_patch_library, has_comptrace_archive, needs_libcomptrace;
    bool has_interpreter, uses_glibc, uses_musl, is_32_bit, is_for_this_machine;
};

/* False if it is not an ELF program or library. */
bool ct_read_binary(int fd, struct ct_binary *binary);
/* After that, with `path` set. `root` is the process's, or empty. */
void ct_read_named_copies(struct ct_arena *arena, int fd, const char *root, bool is_program,
                          struct ct_binary *binary);

#endif
