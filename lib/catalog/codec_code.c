#include "catalog/codec_code.h"

#include <fnmatch.h>
#include <string.h>

#include "base/compiler.h"
#include "base/text.h"

enum { NAME_SIZE = 256 };

static const struct ct_codec_code rows[] = {
#define CT_CODE(kind, codec, implementation, ...)                                                  \
    { CT_##kind, codec, implementation, (const char *const[]){ __VA_ARGS__, NULL } },
#include "catalog/codec_code.def"
#undef CT_CODE
};

static const struct ct_codec_constant constants[] = {
    /* zlib's _length_code, and a message of inflate and inflate_fast */
    { "zlib", COMPTRACE_COMPRESS,
      CT_BYTE_PATTERN(0, "\1\2\3\4\5\6\7\10\10\11\11\12\12\13\13\14\14\14\14\15\15\15\15") },
    { "zlib", COMPTRACE_DECOMPRESS, CT_BYTE_PATTERN('i', "nvalid distance too far back") },
    /* the slots of distances, in zlib and in liblzma */
    { NULL, COMPTRACE_COMPRESS, CT_BYTE_PATTERN(0, "\1\2\3\4\4\5\5\6\6\6\6\7\7\7\7\10\10\10\10") },
    /* the states that follow a literal in liblzma's decoder */
    { NULL, COMPTRACE_DECOMPRESS,
      CT_BYTE_PATTERN(0, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0\5\0\0\0\6"
                         "\0\0\0\4\0\0\0\5") },
    /* zstd's codes for the lengths of literals */
    { NULL, COMPTRACE_COMPRESS,
      CT_BYTE_PATTERN(0, "\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\20\21\21\22\22\23\23\24\24") },
};

static bool matches(const struct ct_codec_code *row, const char *name)
{
    for (const char *const *pattern = row->patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

static const char *cut(char buffer[NAME_SIZE], const char *start, size_t size)
{
    struct ct_text text = ct_text_over(buffer, NAME_SIZE);
    ct_text_add_bytes(&text, start, size);
    return buffer;
}

/* A method named inflate is not zlib's, but the same in a namespace like duckdb_miniz is. */
static const char *c_name_of(char buffer[NAME_SIZE], const char *bare_name)
{
    const char *scope = strstr(bare_name, "::");
    const char *name = scope && strchr(scope, '_') ? scope + strlen("::") : bare_name;
    size_t size = strcspn(name, ".");
    /* After a dot, C has only the suffix of a clone, and Go has the function. */
    bool is_clone = name[size] && (strpbrk(name + size, "0123456789") || strstr(name, ".cold"));
    return strpbrk(name, "/:(") || (name[size] && !is_clone) ? "" : cut(buffer, name, size);
}

static const char *namespace_of(char buffer[NAME_SIZE], const char *bare_name)
{
    const char *name = bare_name + strspn(bare_name, "<&"), *end = strstr(name, "::");
    return cut(buffer, name, end ? (size_t)(end - name) : 0);
}

const struct ct_codec_code *ct_code_of_function(const char *name, const char *bare_name)
{
    char buffers[2][NAME_SIZE];
    const char *c_name = c_name_of(buffers[0], bare_name);
    const char *space = namespace_of(buffers[1], bare_name);
    for (const struct ct_codec_code *row = rows; row < rows + CT_COUNT(rows); row++)
        if (row->kind != CT_PROGRAM && matches(row, row->kind < CT_CXX_NAMESPACE ? c_name
                                                    : row->kind < CT_GO_PACKAGE  ? space
                                                                                 : name))
            return row;
    return NULL;
}

const struct ct_codec_code *ct_code_of_program(const char *file_name)
{
    for (const struct ct_codec_code *row = rows; row < rows + CT_COUNT(rows); row++)
        if (row->kind == CT_PROGRAM && matches(row, file_name))
            return row;
    return NULL;
}

/* As in .../miniz_oxide-0.6.2/src/deflate/core.rs, or vendor/snap/src/compress.rs. */
const struct ct_codec_code *ct_code_of_rust_source(const char *path)
{
    const char *end = NULL;
    for (const char *next = path; (next = strstr(next, "/src/")); next++)
        end = next;
    const char *folder = end ? memrchr(path, '/', (size_t)(end - path)) : NULL;
    folder = folder ? folder + 1 : path;
    const char *version = folder;
    while (end && version < end && !(*version == '-' && strchr("0123456789", version[1])))
        version++;
    char crate[NAME_SIZE];
    cut(crate, folder, (size_t)(version - folder));
    for (const struct ct_codec_code *row = rows; row < rows + CT_COUNT(rows); row++)
        if (row->kind >= CT_RUST_CRATE && row->kind <= CT_RUST_HELPER && matches(row, crate))
            return row;
    return NULL;
}

const struct ct_codec_constant *ct_constant_at(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < CT_COUNT(constants); i++) {
        struct ct_byte_pattern wanted = constants[i].bytes;
        if (size > wanted.rest_size && (char)*bytes == wanted.first &&
            memcmp(bytes + 1, wanted.rest, wanted.rest_size) == 0)
            return &constants[i];
    }
    return NULL;
}

/* The word that comes first wins, since "decompress" holds "compress". */
static unsigned direction_by_words(const char *name, const char *const words[CT_DIRECTIONS][12])
{
    const char *first = NULL;
    unsigned found = CT_UNKNOWN_DIRECTION;
    for (unsigned direction = 0; direction < CT_DIRECTIONS; direction++) {
        for (const char *const *word = words[direction]; *word; word++) {
            const char *place = strcasestr(name, *word);
            if (place && (!first || place < first)) {
                first = place;
                found = direction;
            }
        }
    }
    return found;
}

unsigned ct_direction_of_name(const char *name)
{
    /* "deflate" is also the name of a format, as in libdeflate_deflate_decompress. */
    static const char *const sure[CT_DIRECTIONS][12] = {
        { "compress", "encod", "::enc::", "enc/", "cctx", "cdict", "cstream", "zstdmt" },
        { "decompress", "uncompress", "decod", "inflat", "dctx", "ddict", "dstream" }
    };
    static const char *const likely[CT_DIRECTIONS][12] = {
        { "deflat", "tdefl", "longest_match", "zwrite", "gzput", "gzflush", "(*writer)",
          ".newwriter" },
        { "tinfl", "zread", "gzget", "(*reader)", ".newreader" }
    };
    unsigned direction = direction_by_words(name, sure);
    return direction != CT_UNKNOWN_DIRECTION ? direction : direction_by_words(name, likely);
}

unsigned ct_direction_of_arguments(const char *arguments, size_t size)
{
    static const char *const decompressors[] = { "un*", "?un*", "*cat", "*dec", NULL };
    static const char *const decompressing[] = { "--dec*", "--unc*", "--test", NULL };
    const char *name = ct_base_name(arguments);
    bool decompresses = matches(&(struct ct_codec_code){ .patterns = decompressors }, name);
    /* zip's -d deletes. */
    for (const char *word = arguments; strcmp(name, "zip") != 0 &&
                                       (word += strlen(word) + 1) < arguments + size &&
                                       strcmp(word, "--") != 0;) {
        /* The rest of the word is a value after some letters, as in -S.dat. */
        bool has_letter = word[0] == '-' && strcspn(word + 1, "dt") < strcspn(word + 1, "-SoDFC");
        decompresses |=
            has_letter || matches(&(struct ct_codec_code){ .patterns = decompressing }, word);
    }
    return decompresses ? COMPTRACE_DECOMPRESS : COMPTRACE_COMPRESS;
}
