#include "../test.h"

#include "catalog/codec_code.h"

enum { EITHER = CT_UNKNOWN_DIRECTION };

static const char *codec_of(const struct ct_codec_code *code)
{
    return code && code->codec ? code->codec : "";
}

TEST(functions_are_known_in_each_language)
{
    static const struct {
        const char *name, *codec;
        unsigned direction;
    } known[] = {
        { "deflate_slow.part.0", "zlib", COMPTRACE_COMPRESS },
        { "Cr_z_inflate", "zlib", COMPTRACE_DECOMPRESS },
        { "duckdb_zstd::ZSTD_decompressDCtx", "zstd", COMPTRACE_DECOMPRESS },
        { "libdeflate_deflate_decompress", "libdeflate", COMPTRACE_DECOMPRESS },
        { "snappy::RawUncompress", "snappy", COMPTRACE_DECOMPRESS },
        { "lzma_code", "xz", EITHER },
        { "pglz_compress", "pglz", COMPTRACE_COMPRESS },
        { "compress/flate.(*compressor).deflate", "zlib", COMPTRACE_COMPRESS },
        { "a/vendor/github.com/golang/snappy.encodeBlock", "snappy", COMPTRACE_COMPRESS },
        { "github.com/pierrec/lz4/v4/internal/lz4block.decodeBlock", "lz4", COMPTRACE_DECOMPRESS },
        { "<flate2::deflate::write::DeflateDecoder<W> as std::io::Write>::write", "zlib",
          COMPTRACE_DECOMPRESS },
        { "lz4_flex::block::compress::compress_internal", "lz4", COMPTRACE_COMPRESS },
        { "brotli::enc::backward_references::CreateBackwardReferences", "brotli",
          COMPTRACE_COMPRESS },
        { "brotli_decompressor::decode::ProcessCommandsInternal", "brotli", COMPTRACE_DECOMPRESS },
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        const char *name = known[i].name, *slash = strrchr(name, '/');
        assert_string_equal(codec_of(ct_code_of_function(name, name)), known[i].codec);
        assert_int_equal(ct_direction_of_name(slash ? slash : name), known[i].direction);
    }
}

TEST(a_users_function_is_not_taken_for_a_codecs)
{
    static const char *const names[] = {
        "gzip_compress",   "do_deflate", "Rect::inflate", "main.compress",      "deflate.Handler",
        "snapshot::write", "ZSTD_XXH64", "crc32_z",       "my/compress/flate.F"
    };
    for (size_t i = 0; i < COUNT(names); i++)
        assert_string_equal(codec_of(ct_code_of_function(names[i], names[i])), "");
}

TEST(rust_sources_are_known_by_their_crates_folder)
{
    assert_string_equal(
        codec_of(ct_code_of_rust_source("/r/src/index-1949/lz4_flex-0.11.3/src/block/compress.rs")),
        "lz4");
    assert_string_equal(
        codec_of(ct_code_of_rust_source("vendor/brotli-decompressor/src/decode.rs")), "brotli");
    assert_null(ct_code_of_rust_source("/r/snap-shot-1.0.0/src/lib.rs"));
    assert_null(ct_code_of_rust_source("src/main.rs"));
}

#define DIRECTION_OF(arguments) ct_direction_of_arguments(arguments, sizeof(arguments))

TEST(a_compressors_arguments_tell_its_direction)
{
    assert_int_equal(DIRECTION_OF("/bin/gzip\0-9\0data"), COMPTRACE_COMPRESS);
    assert_int_equal(DIRECTION_OF("gzip\0-S.dat\0--\0-d"), COMPTRACE_COMPRESS);
    assert_int_equal(DIRECTION_OF("zstd\0--fast\0--adapt\0-T0"), COMPTRACE_COMPRESS);
    assert_int_equal(DIRECTION_OF("gzip\0-cd"), COMPTRACE_DECOMPRESS);
    assert_int_equal(DIRECTION_OF("zstd\0a.zst\0--decompress"), COMPTRACE_DECOMPRESS);
    assert_int_equal(DIRECTION_OF("/usr/bin/zstdcat"), COMPTRACE_DECOMPRESS);
    assert_int_equal(DIRECTION_OF("gunzip"), COMPTRACE_DECOMPRESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_known_in_each_language),
        cmocka_unit_test(a_users_function_is_not_taken_for_a_codecs),
        cmocka_unit_test(rust_sources_are_known_by_their_crates_folder),
        cmocka_unit_test(a_compressors_arguments_tell_its_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
