#include "cli/symbols/binary.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "loader/patching/names.h"

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static uint64_t codec_of_import(const char *symbol)
{
    struct ct_name name;
    return ct_recognise_name(symbol, strlen(symbol) + 1, &name) && !name.prefix[0] &&
                   ct_is_wrapped(name.function)
               ? ct_codec_bit(ct_library_of(name.function)->codec)
               : 0;
}

static uint64_t codec_of_library(const char *name)
{
    for (const struct ct_codec_info *codec = ct_codecs; codec < ct_codecs + CT_CODEC_ROWS; codec++)
        if (codec->library && starts_with(name, codec->library))
            return ct_codec_bit(codec->number);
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
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = string_at(elf, header, symbol.st_name);
        bool is_import = symbol.st_shndx == SHN_UNDEF;
        if (strcmp(name, "ZSTD_trace_compress_begin") == 0)
            *(is_import ? &binary->calls_zstd_hooks : &binary->defines_zstd_hooks) = true;
        binary->calls_zstd_hooks |= is_import && starts_with(name, "ZSTD_trace_");
        binary->is_libcomptrace |= !is_import && strcmp(name, "comptrace_private_share_state") == 0;
        if (is_import)
            binary->imports |= codec_of_import(name);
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
        binary->is_patch_library |=
            entry.d_tag == DT_SONAME && starts_with(name, "libcomptrace-patch");
        binary->uses_glibc |= strcmp(name, "libc.so.6") == 0;
        if (entry.d_tag == DT_NEEDED && starts_with(name, "libcomptrace.so")) {
            binary->needs_libcomptrace = true;
            binary->needed_before_libcomptrace = needed;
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
        for (const struct ct_codec_info *codec = ct_codecs; codec < ct_codecs + CT_CODEC_ROWS;
             codec++)
            if (codec->file_layer_call && strcmp(name, codec->file_layer_call) == 0)
                found |= ct_codec_bit(codec->number);
    }
    return found;
}

static bool has_comptrace_note(Elf_Data *data)
{
    GElf_Nhdr note;
    size_t name, description;
    for (size_t at = 0; (at = gelf_getnote(data, at, &note, &name, &description));)
        if (note.n_namesz == sizeof "comptrace" &&
            memcmp((char *)data->d_buf + name, "comptrace", note.n_namesz) == 0)
            return true;
    return false;
}

static bool contains(const char *bytes, size_t size, struct ct_byte_pattern mark)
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
    for (const struct ct_codec_info *codec = ct_codecs; codec < ct_codecs + CT_CODEC_ROWS;
         codec++) {
        if (contains(bytes, size, codec->code_marks[0]) ||
            contains(bytes, size, codec->code_marks[1]))
            binary->has_constants |= ct_codec_bit(codec->number);
        if (contains(bytes, size, codec->wrapper_mark))
            binary->wraps |= ct_codec_bit(codec->number);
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
        if (header.sh_type == SHT_DYNSYM)
            read_symbols(elf, &header, data, binary);
        else if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(elf, &header, data, binary);
        else if (header.sh_type == SHT_RELA)
            rebinds |= read_relocations(elf, &header, data);
        else if (header.sh_type == SHT_NOTE)
            binary->has_comptrace_archive |= has_comptrace_note(data);
        else if (is_constant)
            read_constants(data->d_buf, data->d_size, binary);
    }
    for (const struct ct_codec_info *codec = ct_codecs; codec < ct_codecs + CT_CODEC_ROWS; codec++)
        if (codec->file_layer_call)
            binary->hides_inner_calls |= ct_codec_bit(codec->number) & binary->provides & ~rebinds;
}

static void read_interpreter(Elf *elf, const GElf_Phdr *segment, struct ct_binary *binary)
{
    static const char musl[] = "ld-musl";
    Elf_Data *path =
        elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_BYTE);
    binary->has_interpreter = true;
    binary->uses_musl = path && memmem(path->d_buf, path->d_size, musl, strlen(musl));
}

bool ct_read_binary(int fd, struct ct_binary *binary)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    bool is_loadable =
        gelf_getehdr(elf, &header) && (header.e_type == ET_EXEC || header.e_type == ET_DYN);
    if (is_loadable) {
        GElf_Phdr segment;
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
            if (segment.p_type == PT_INTERP)
                read_interpreter(elf, &segment, binary);
        binary->is_32_bit = gelf_getclass(elf) == ELFCLASS32;
        binary->is_for_this_machine =
            header.e_machine == CT_THIS_MACHINE && gelf_getclass(elf) == ELFCLASS64;
        read_sections(elf, binary);
    }
    elf_end(elf);

    binary->has_comptrace_archive &= !binary->is_libcomptrace;
    binary->wraps = binary->has_comptrace_archive ? binary->wraps : 0;
    if (binary->is_libcomptrace)
        binary->has_constants = 0;
    return is_loadable;
}

void ct_read_named_copies(struct ct_arena *arena, int fd, const char *root, bool is_program,
                          struct ct_binary *binary)
{
    struct ct_elf_file file;
    char *path = ct_asprintf("/proc/self/fd/%d", fd);
    bool is_readable = !binary->is_libcomptrace && ct_elf_open(&file, path);
    free(path);
    if (!is_readable)
        return;
    struct ct_copy_search search = { .image = { .file = &file, .is_program = is_program },
                                     .exported = ct_elf_symbols(&file, SHT_DYNSYM),
                                     .file = &file,
                                     .debug = { .root = root,
                                                .folders = getenv(CT_DEBUG_FOLDERS_VARIABLE),
                                                .path = binary->path } };
    search.image.segment_count = ct_elf_segments(&file, &search.image.segments);
    search.debug.build_id_size = ct_elf_build_id(&file, &search.debug.build_id);
    struct ct_list copies = ct_find_copies(arena, &search);
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_copy *copy = copies.items[i];
        struct ct_named_copy *named = ct_alloc(arena, sizeof *named);
        *named = (struct ct_named_copy){ .codec = copy->codec,
                                         .prefix = copy->prefix,
                                         .version = ct_read_version(&search.image, copy),
                                         .refusal = copy->refusal,
                                         .may_be_inlined = copy->may_be_inlined,
                                         .is_exported = copy->is_exported };
        ct_append(arena, &binary->named_copies, named);
    }
    binary->has_symbol_table = search.has_symbol_table;
    ct_elf_close(&file);
}
