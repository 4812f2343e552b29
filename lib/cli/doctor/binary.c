#include "cli/doctor/binary.h"

#include <gelf.h>
#include <string.h>

#include "base/codecs.h"
#include "base/compiler.h"

#if defined(__x86_64__)
#define THIS_MACHINE EM_X86_64
#else
#define THIS_MACHINE EM_AARCH64
#endif

/*
 * Constants that a stripped copy of a codec still holds. The first byte is kept apart, or this
 * program would seem to have them all.
 */
struct mark {
    char first;
    const char *rest;
    size_t rest_size;
};
#define MARK(first, rest)                                                                          \
    {                                                                                              \
        first, rest, sizeof(rest) - 1                                                              \
    }

static const struct {
    const char *library, *prefixes[4];
    const char *wrapped;     /* a name that the archive's member keeps as text */
    const char *stream_call; /* that the library's file layer makes */
    struct mark marks[2];
} codecs[CT_FIRST_CUSTOM_CODEC] = {
    [CT_ZSTD] = { "libzstd.so",
                  { "ZSTD_compress", "ZSTD_decompress" },
                  "ZSTD_compressStream2_simpleArgs",
                  NULL,
                  { MARK('R', "estored data doesn't match checksum"),
                    /* the default distribution of literal lengths */
                    MARK(4,
                         "\0\3\0\2\0\2\0\2\0\2\0\2\0\2\0\2\0\2\0\2\0\2\0\2\0\1\0\1\0\1\0\2\0") } },
    [CT_ZLIB] = { "libz.so",
                  { "deflateInit", "inflateInit", "inflateBackInit" },
                  "inflateBack",
                  "deflate",
                  { MARK('i', "nvalid distance too far back"),
                    MARK('J', "ean-loup Gailly and Mark Adler") } },
    [CT_LZ4] = { "liblz4.so",
                 { "LZ4_compress", "LZ4_decompress", "LZ4F_" },
                 "LZ4_decompress_fast_withPrefix64k",
                 NULL,
                 { MARK('E', "RROR_maxBlockSize_invalid"),
                   /* the steps of an overlapping copy */
                   MARK(1, "\0\0\0\2\0\0\0\1\0\0\0\0\0\0\0\4\0\0\0\4\0\0\0\4\0\0\0") } },
    [CT_BROTLI] = { "libbrotli",
                    { "BrotliEncoder", "BrotliDecoder" },
                    "coderTakeOutput",
                    NULL,
                    { MARK('t', "imedownlifeleftbackcodedata") } },
    [CT_SNAPPY] = { "libsnappy.so",
                    { "_ZN6snappy", "snappy_compress", "snappy_uncompress" },
                    "snappy_uncompress",
                    NULL,
                    { MARK('N', "6snappy15ByteArraySourceE") } },
    [CT_XZ] = { "liblzma.so",
                { "lzma_code", "lzma_easy_", "lzma_stream_buffer_" },
                "lzma_raw_buffer_decode",
                NULL,
                /* the range coder's prices */
                { MARK('\x80', "\x67\x5b\x54\x4e\x49\x45\x42\x3f\x3d\x3a\x38") } },
    [CT_BZIP2] = { "libbz2.so",
                   { "BZ2_bz" },
                   "BZ2_bzWriteClose64",
                   "BZ2_bzCompress",
                   { MARK('b', "zip2/libbzip2: internal error number") } },
    [CT_LIBDEFLATE] = { "libdeflate.so",
                        { "libdeflate_alloc_" },
                        "libdeflate_gzip_decompress_ex",
                        NULL,
                        { { 0 } } },
};

/* Names so common that only an import of them points to zlib. */
static const char *const zlib_calls[] = { "compress2", "uncompress", "gzread", "gzwrite", NULL };

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static uint64_t codec_of_symbol(const char *name, bool is_import)
{
    for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++)
        for (const char *const *prefix = codecs[codec].prefixes; *prefix; prefix++)
            if (starts_with(name, *prefix))
                return ct_codec_bit(codec);
    for (const char *const *call = zlib_calls; is_import && *call; call++)
        if (strcmp(name, *call) == 0)
            return ct_codec_bit(CT_ZLIB);
    return 0;
}

static uint64_t codec_of_library(const char *name)
{
    for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++)
        if (starts_with(name, codecs[codec].library))
            return ct_codec_bit(codec);
    return 0;
}

static const char *string_at(Elf *elf, const GElf_Shdr *header, size_t offset)
{
    const char *string = elf_strptr(elf, header->sh_link, offset);
    return string ? string : "";
}

static void read_symbols(Elf *elf, const GElf_Shdr *header, Elf_Data *data,
                         struct ct_binary *binary)
{
    bool is_dynamic = header->sh_type == SHT_DYNSYM;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = string_at(elf, header, symbol.st_name);
        bool is_import = symbol.st_shndx == SHN_UNDEF;
        if (is_dynamic && strcmp(name, "ZSTD_trace_compress_begin") == 0)
            *(is_import ? &binary->calls_zstd_hooks : &binary->defines_zstd_hooks) = true;
        binary->calls_zstd_hooks |= is_dynamic && is_import && starts_with(name, "ZSTD_trace_");
        binary->is_our_library |= !is_import && strcmp(name, "comptrace_private_share_state") == 0;
        if (is_import && is_dynamic)
            binary->imports |= codec_of_symbol(name, true);
        else if (!is_import && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            *(is_dynamic ? &binary->provides : &binary->built_in) |= codec_of_symbol(name, false);
    }
}

static void read_dynamic(Elf *elf, const GElf_Shdr *header, Elf_Data *data,
                         struct ct_binary *binary)
{
    uint64_t needed = 0;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME
                               ? string_at(elf, header, entry.d_un.d_val)
                               : "";
        *(entry.d_tag == DT_SONAME ? &binary->provides : &needed) |= codec_of_library(name);
        binary->uses_glibc |= strcmp(name, "libc.so.6") == 0;
        if (entry.d_tag == DT_NEEDED && starts_with(name, "libcomptrace.so")) {
            binary->needs_our_library = true;
            binary->needed_before_us = needed;
        }
    }
}

/* The codecs whose stream call it makes through the loader, and so through a wrapper. */
static uint64_t read_relocations(Elf *elf, const GElf_Shdr *header, Elf_Data *data)
{
    GElf_Shdr symbols_header;
    Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
    Elf_Data *table = gelf_getshdr(symbols, &symbols_header) ? elf_getdata(symbols, NULL) : NULL;
    uint64_t found = 0;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        if (!GELF_R_SYM(relocation.r_info) ||
            !gelf_getsym(table, (int)GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        const char *name = string_at(elf, &symbols_header, symbol.st_name);
        for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++)
            if (codecs[codec].stream_call && strcmp(name, codecs[codec].stream_call) == 0)
                found |= ct_codec_bit(codec);
    }
    return found;
}

static bool has_our_note(Elf_Data *data)
{
    GElf_Nhdr note;
    size_t name, description;
    for (size_t at = 0; (at = gelf_getnote(data, at, &note, &name, &description));)
        if (note.n_namesz == sizeof "comptrace" &&
            memcmp((char *)data->d_buf + name, "comptrace", note.n_namesz) == 0)
            return true;
    return false;
}

static bool holds(const char *bytes, size_t size, struct mark mark)
{
    for (const char *at = bytes + 1, *end = bytes + size;
         mark.rest && at < end && (at = memmem(at, (size_t)(end - at), mark.rest, mark.rest_size));
         at++)
        if (at[-1] == mark.first)
            return true;
    return false;
}

static void read_constants(const char *bytes, size_t size, struct ct_binary *binary)
{
    for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++) {
        const char *wrapped = codecs[codec].wrapped;
        if (holds(bytes, size, codecs[codec].marks[0]) ||
            holds(bytes, size, codecs[codec].marks[1]))
            binary->built_in |= ct_codec_bit(codec);
        if (memmem(bytes, size, wrapped, strlen(wrapped) + 1))
            binary->wraps |= ct_codec_bit(codec);
    }
}

static void read_sections(Elf *elf, struct ct_binary *binary)
{
    uint64_t rebinds = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        bool is_constant = header.sh_type == SHT_PROGBITS &&
                           (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
        Elf_Data *data =
            is_constant || header.sh_type != SHT_PROGBITS ? elf_getdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            read_symbols(elf, &header, data, binary);
        else if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(elf, &header, data, binary);
        else if (header.sh_type == SHT_RELA)
            rebinds |= read_relocations(elf, &header, data);
        else if (header.sh_type == SHT_NOTE)
            binary->has_our_archive |= has_our_note(data);
        else if (is_constant)
            read_constants(data->d_buf, data->d_size, binary);
    }
    for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++)
        if (codecs[codec].stream_call)
            binary->hides_inner_calls |= ct_codec_bit(codec) & binary->provides & ~rebinds;
}

bool ct_read_binary(int fd, bool is_program, struct ct_binary *binary)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    bool is_loadable =
        gelf_getehdr(elf, &header) && (header.e_type == ET_EXEC || header.e_type == ET_DYN);
    if (is_loadable) {
        GElf_Phdr segment;
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
            binary->has_interpreter |= segment.p_type == PT_INTERP;
        binary->is_for_this_machine =
            header.e_machine == THIS_MACHINE && gelf_getclass(elf) == ELFCLASS64;
        read_sections(elf, binary);
    }
    elf_end(elf);

    binary->has_our_archive &= !binary->is_our_library;
    binary->wraps = binary->has_our_archive ? binary->wraps : 0;
    /* The program comes before any preload, so what it exports is out of a wrapper's reach. */
    if (is_program && binary->has_interpreter) {
        binary->built_in |= binary->provides;
        binary->provides = 0;
    }
    binary->built_in &= ~binary->provides;
    if (binary->is_our_library)
        binary->provides = binary->built_in = 0;
    return is_loadable;
}
